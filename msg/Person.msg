# Whose voice one track is, by its latest turn of speech. This is no authentication.

uint32 id            # of the track, as in SpeakerArray
string name          # an enrolled name, or a label that lasts through the run; empty if unknown
bool enrolled        # the name is an enrolled one
float32 probability  # that the name is right; NaN if it is unknown
bool background      # it talks as a television does, or lies in a sector of the parameter `ignore`
bool focus           # the parameter `focus` names this track now, which may be silent
