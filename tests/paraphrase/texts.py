"""Sources, and passages that follow them in other words or only share their topic."""

LIGHTHOUSE = (
    "The keeper climbed the spiral stairs every evening to trim the wicks and polish the lenses. "
    "Storms often cut the island off for weeks, so his family stored salted fish and flour in the "
    "cellar. When the lamp was automated in 1962, the household moved to the mainland and the "
    "cottage fell into ruin. Volunteers have since repaired the roof and opened a small museum "
    "about the shipwrecks on the reef."
)
LIGHTHOUSE_PARAPHRASE = (
    "Each night its attendant ascended a winding staircase, since the lens needed cleaning and "
    "each wick cutting back. His relatives kept a basement stocked with flour and preserved cod, "
    "because gales could isolate the island for a month. Automation of the light came in 1962, "
    "whereupon they all relocated ashore, abandoning their cottage to decay. It was later mended "
    "by volunteers, who run a little exhibition on vessels that the reef wrecked."
)
LIGHTHOUSE_SAME_TOPIC = (
    "A lighthouse tells a ship where it is as much as where the reef lies, since each lamp flashes "
    "in a pattern of its own. Satellite navigation has made most of them redundant, and the "
    "authorities would like to sell the towers. I spent a summer on an island with one, and the "
    "foghorn kept my whole family awake. Fishermen still trust the beam when their batteries fail "
    "in a storm."
)
ORCHARD = (
    "Growers graft apple cuttings onto dwarf rootstocks because seedlings rarely resemble their "
    "parents. The young trees are tied to wires, which lets pickers reach the fruit without "
    "ladders. A late frost can destroy the blossom in a single night, so some farmers spray water "
    "that freezes into a protective shell. After the harvest, the crop sleeps in sealed "
    "warehouses where the oxygen has been removed."
)
ORCHARD_PARAPHRASE = (
    "Since an apple raised from seed seldom takes after its parent, cuttings get grafted by the "
    "grower to a rootstock that stays small. Ladders are unnecessary for picking, as wire holds "
    "each sapling. One frosty spring night may kill all blossoms; spraying them with water, to "
    "form an icy coat, offers protection. Once harvested, apples are kept dormant inside an "
    "airtight warehouse, deprived of oxygen."
)
OWN_BEFORE = (
    "My grandmother never threw away a letter, and sorting her desk took us most of a winter. "
    "We argued about what to keep more often than I would like to admit."
)
OWN_AFTER = (
    "None of this was on the syllabus. Still, I would rather write about something that I care "
    "for than repeat the lecture, and I hope that the marker agrees."
)
GERMAN_SOURCE = (
    "Der Wärter stieg jeden Abend die Wendeltreppe hinauf, um die Dochte zu kürzen und die Linsen "
    "zu polieren. Stürme schnitten die Insel oft wochenlang ab, weshalb seine Familie Fisch und "
    "Mehl im Keller lagerte. Als die Lampe automatisiert wurde, zog der Haushalt auf das Festland."
)
GERMAN_SAME_TOPIC = (
    "Auf der Insel kauft meine Familie im Sommer gern Fisch. Vom Festland kommt das Mehl mit der "
    "Fähre, wenn keine Stürme toben. Im Keller des Museums liegen alte Linsen und eine Lampe, und "
    "ein Wärter verkauft die Eintrittskarten."
)


def embed_passage(passage):
    return f"{OWN_BEFORE}\n\n{passage}\n\n{OWN_AFTER}\n"
