# The words of one utterance.

std_msgs/Header header         # the utterance's own
uint32 id                      # of the speaker's track
builtin_interfaces/Time start
builtin_interfaces/Time end
float32 azimuth                # in radians, where the speaker was last heard in it
bool continues                 # it was cut at the greatest length, and the next one goes on
string person                  # an enrolled name, a label, or empty if it is unknown
bool enrolled                  # the name is an enrolled one
string text
string language                # a code such as en
float32 confidence             # from 0 to 1: the geometric mean of its tokens' probabilities
bool wake                      # it holds a wake phrase
string wake_phrase             # which one, as the parameter `wake` has it
