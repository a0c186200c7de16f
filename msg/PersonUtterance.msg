# An utterance, and whose it is.

Utterance utterance
string person    # as Person.name: an enrolled name, a label, or empty if it is unknown
bool enrolled    # the name is an enrolled one
bool background  # its track was background when it ended
