package random

// The words of a random_pet. A word's position is part of the derivation, so
// none may be added, removed or moved.
const (
	adverbs = `
ably amply aptly boldly briefly briskly calmly clearly closely dearly deeply deftly duly eagerly
easily evenly fairly finely firmly fondly freely freshly fully gently gladly grandly greatly
happily highly hugely justly keenly kindly lately lightly loudly mainly merely mildly mostly
nearly neatly newly nicely nobly oddly openly partly plainly proudly purely quickly quietly
rarely really richly safely simply slowly softly surely truly warmly wisely`

	adjectives = `
able agile airy alert amber ample apt arctic astral avid azure balmy big blithe blue bold bonny
brave breezy brief bright brisk broad bronze busy calm candid canny casual cheery chief civil
classy clean clear clever cloudy cobalt cool copper coral cosmic cosy crafty crisp curly dainty
dandy dapper daring dear decent deep deft dewy direct dreamy driven dusky eager early earthy
easy elder epic equal even exact expert fair famous fancy fast fine firm fit fleet fluent fluffy
flying fond frank free fresh frosty frugal funny fuzzy genial gentle giant gifted glad glossy
golden good grand great green handy happy hardy hazel hearty heroic honest humble icy ideal
indigo ivory jade jaunty jolly jovial joyful just keen kind large leafy level light limber lithe
lively lofty loyal lucid lucky lunar lush magic major marine mellow merry mighty mild minty
misty modern modest mossy native natty neat new nifty nimble noble normal novel oaken olive open
peppy perky placid plucky plush poised polar polite prime prompt proper proud pure quaint quick
quiet rapid rare ready regal rich robust rosy round royal ruby rugged rustic safe sage sandy
savvy secure serene sharp shiny silent silky silver simple sleek smart smooth snappy snowy snug
social soft solar solid sonic sound speedy spry stable starry steady still stoic stout strong
sturdy suave subtle sunny super sure sweet swift tall tawny teal tender tidal tidy timely topaz
tough trim true trusty upbeat urban valid vast velvet vital vivid warm wavy whole wild windy
wise witty woolly worthy young zany zesty`

	animals = `
adder akita alpaca ant ape auk avocet baboon badger bass bat beagle bear beaver bee beetle bison
boar bobcat bonobo boxer bream bull bunny burro caiman calf camel canary carp cat chick cicada
civet clam cobra cod collie colt condor conger coot corgi cougar cow coyote crab crane crow cub
cuckoo curlew dace deer dingo dodo doe dog donkey dory dove drake duck dugong dunlin eagle eel
egret eider eland elk emu ermine ewe falcon fawn ferret finch fish foal fox frog gannet gar gaur
gecko gerbil gibbon gnu goat goby goose gopher grebe grouse gull guppy hake hare hawk hen heron
hippo hoopoe hornet horse hound husky hyena hyrax ibex ibis iguana impala jackal jaguar jay joey
kite kitten kiwi koala koi krill kudu lamb lark lemur limpet ling linnet lion lizard llama loon
loris lynx macaw magpie mako manta mantis mare marlin marmot marten merlin mink minnow mole
monkey moose moray moth mouse mule mullet mussel myna newt ocelot okapi orca oriole oryx osprey
otter owl ox oyster panda parrot perch petrel pigeon pika pike pipit plaice plover pony poodle
possum prawn puffin pug puma pup python quail quokka quoll rabbit rail ram raven ray rhea rhino
robin rook sable salmon seal serval shad shark sheep shrew shrike shrimp siskin skate skink skua
sloth smelt snail snipe sole spider sprat squid stag stilt stoat stork swan tahr tapir tarpon
tern tetra thrush tiger toad toucan trout tuna turbot turkey turtle urchin vicuna viper vole
wahoo walrus wasp weasel whale whelk wigeon wolf wombat wren yak zebra zebu`
)
