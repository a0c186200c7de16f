"""Ways to name the ESC-50 classes. A language model wrote them.

Of a class's wordings, the first is its plain caption and the second is also trained on. The last
two are paraphrases that only the benchmark uses.
"""

import re
from collections.abc import Iterable

SPEECH = "speech"
TEMPLATES = ("{}", "the sound of {}", "{} can be heard", "find {}", "This is the sound of {}.")
_TABLE = """
airplane: an airplane flying; a jet passing overhead; an aircraft in the sky; a plane taking off
breathing: a person breathing; someone breathes heavily; deep breaths; inhaling and exhaling
brushing teeth: someone brushing teeth; a toothbrush scrubbing; cleaning teeth; dental hygiene
can opening: a can being opened; opening a soda can; cracking open a beer; a ring pull pops
car horn: a car horn honking; a vehicle beeps its horn; a driver honks; traffic hooting
cat: a cat meowing; a kitten mews; a cat crying for food; a feline calling
chainsaw: a chainsaw running; a chainsaw cutting wood; a power saw revving; felling a tree
chirping birds: birds chirping; birdsong; small birds tweeting; a dawn chorus
church bells: church bells ringing; a bell tolls; bells pealing in a tower; a cathedral chime
clapping: people clapping; applause; an audience applauds; hands being clapped
clock alarm: an alarm clock ringing; an alarm beeping; a wake-up alarm goes off; a buzzer
clock tick: a clock ticking; tick tock; the ticks of a wall clock; a watch running
coughing: a person coughing; someone coughs; a fit of coughs; clearing the throat
cow: a cow mooing; cattle lowing; a cow calls in a field; a bull bellows
crackling fire: a fire crackling; burning wood; a campfire pops; flames in a fireplace
crickets: crickets chirping; crickets at night; a cricket trills; night insects singing
crow: a crow cawing; crows calling; a raven croaks; a harsh bird call
crying baby: a baby crying; an infant wails; a newborn screaming; an unhappy child
dog: a dog barking; dogs bark and growl; a puppy yapping; woof woof
door wood creaks: a door creaking; a squeaky hinge; creaking wood; an old door opens slowly
door wood knock: knocking on a door; someone knocks on wood; a rap at the door; banging on a door
drinking sipping: someone drinking; sipping a drink; gulping water; slurping tea
engine: an engine running; a car engine idling; a motor rumbles; a vehicle ticking over
fireworks: fireworks exploding; firecrackers; rockets bursting in the sky; loud bangs
footsteps: footsteps; someone walking; steps on the floor; a person pacing about
frog: a frog croaking; frogs in a pond; a toad calling; ribbit
glass breaking: glass breaking; a bottle shatters; a window being smashed; shards falling
hand saw: a hand saw cutting wood; sawing wood; someone saws a plank; carpentry
helicopter: a helicopter flying; helicopter rotor blades; a chopper hovering; a rotorcraft
hen: a hen clucking; chickens cackling; hens in a coop; poultry
insects: insects buzzing; a fly buzzes; bees humming; a mosquito
keyboard typing: typing on a keyboard; computer keys clicking; someone types; writing an email
laughing: a person laughing; laughter; someone giggles; people chuckling at a joke
mouse click: a computer mouse clicking; mouse clicks; clicking a mouse button; a double click
pig: a pig grunting; pigs oinking; a hog snorts; swine on a farm
pouring water: water being poured; pouring a liquid; filling a glass; a jug being emptied
rain: rain falling; heavy rain; raindrops pattering; a downpour
rooster: a rooster crowing; a cockerel crows; a cock crows at dawn; cock-a-doodle-doo
sea waves: sea waves crashing; ocean waves; surf on a beach; the seaside
sheep: a sheep bleating; lambs baa; a flock of sheep; a goat bleats
siren: a siren wailing; an ambulance siren; a police car passing; an emergency vehicle
sneezing: a person sneezing; someone sneezes; a loud sneeze; achoo
snoring: a person snoring; someone snores; loud snores in the night; a noisy sleeper
speech: a person speaking; someone talks; a human voice; reading aloud
thunderstorm: a thunderstorm; thunder rumbling; a clap of thunder; stormy weather
toilet flush: a toilet flushing; flushing the toilet; a lavatory being flushed; a cistern empties
train: a train passing; a train on the tracks; a railway carriage rattles; a locomotive
vacuum cleaner: a vacuum cleaner running; vacuuming; someone hoovering; cleaning the carpet
washing machine: a washing machine running; a washer spinning; a laundry cycle; doing the laundry
water drops: water dripping; drops of water; a leaking tap; drip drip
wind: wind blowing; a howling wind; strong gusts; a gale
"""
_WORDINGS = {
    label: wordings.split("; ")
    for label, wordings in (line.split(": ") for line in _TABLE.strip().splitlines())
}
# Every fifth class in alphabetical order. SelectTSL's recipes leave them out of training.
HELD_OUT = tuple(sorted(_WORDINGS.keys() - {SPEECH})[4::5])
# Other tables have other words for those classes, which must stay out of training too.
_KIN = {
    "car horn": "horn|honk",
    "clapping": "clap|applau|cheer|crowd",
    "crackling fire": "crackl|burning|fire$",
    "door wood creaks": "creak|squeak|door opening",
    "footsteps": "step|walk|gallop",
    "hen": r"\bhen\b|chicken|turkey|quail",
    "pig": r"\bpig\b",
    "sheep": "sheep|goat|lamb",
    "toilet flush": "toilet|flush",
    "wind": r"\bwind$",
}


def is_like_any(kind: str, labels: Iterable[str]) -> bool:
    """Whether a kind of sound is one of these classes, or close to one."""
    return any(kind == x or (x in _KIN and re.search(_KIN[x], kind)) for x in labels)


def caption(label: str) -> str:
    """The plain way to name a class. One that is not listed goes by its label."""
    return _WORDINGS.get(label, [label])[0]


def for_training(label: str) -> list[str]:
    """Varied wordings, and none of the paraphrases."""
    names = dict.fromkeys([label, *_WORDINGS.get(label, [])[:2]])
    return [template.format(name) for name in names for template in TEMPLATES]


def paraphrases(label: str) -> list[str]:
    """Wordings that training has not seen."""
    return _WORDINGS.get(label, [label] * 3)[2:]
