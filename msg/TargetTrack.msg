# A source that a prompt names.

string prompt                         # the prompt's label
float32 score                         # how well the source matches it, 0 to 1
builtin_interfaces/Time last_matched
Speaker source                        # a target that is also a speaker has that speaker's id
