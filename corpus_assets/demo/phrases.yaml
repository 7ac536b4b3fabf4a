# A {name} in a phrase stands for one of the phrases under that name.
person: [Mara, Tobias, Ingrid, the ferryman, her brother, the old surveyor, Anselm, the innkeeper, Petra, his aunt,
  the apprentice, Odile, the lighthouse keeper, Casimir, the schoolteacher, a stranger in a grey coat, Wren, the miller]
group: [volunteers, engineers, gardeners, students, local historians, fishermen, librarians, beekeepers, cyclists,
  nurses, shopkeepers, geologists, carpenters, farmers, musicians, archivists, bakers, surveyors]
place: [the harbour, the old mill, the northern valley, the market square, the railway cutting, the salt marsh,
  the town library, the orchard, the river crossing, the upper meadow, the quarry, the observatory, the boat yard,
  the walled garden, the east pier, the school hall, the pine forest, the canal basin]
thing: [footbridge, water pump, greenhouse, clock, printing press, rain gauge, telescope, sailing boat, oven, loom,
  windmill, beehive, staircase, map, lantern, stone wall, cider press, weather vane, piano, bicycle]
quality: [narrow, weathered, modest, handsome, forgotten, sturdy, delicate, borrowed, enormous, patched, elegant,
  rusty, crooked, ancient, unfinished, wooden, painted, heavy]
time: [last spring, in early autumn, after the floods, before dawn, on a wet Tuesday, during the harvest, that winter,
  late in the evening, two summers ago, at low tide, by the end of June, over the weekend, after a long drought]
did: [repaired, measured, restored, sketched, inspected, moved, photographed, rebuilt, cleaned, tested, described,
  dismantled, admired, bought, studied, uncovered]
do: [repair, measure, restore, inspect, move, rebuild, clean, test, describe, protect, replace, paint, store, insure]
trouble: [damp, frost, heavy traffic, neglect, strong wind, salt air, poor drainage, woodworm, summer heat, cheap glue]
material: [oak, copper, slate, canvas, brick, brass, willow, granite, linen, cast iron, clay, glass]
count: [three, four, six, seven, nine, eleven, twelve, fifteen, twenty, thirty, forty]
span: [days, weeks, months, seasons, years, afternoons, mornings]
manner: [slowly, without a word, with great care, in some haste, cheerfully, once more, reluctantly, by candlelight]

title: ["How {group} {did} the {quality} {thing}", "The {quality} {thing} of {place}",
  "What {trouble} does to a {material} {thing}", "Notes on the {thing} near {place}"]
report:
  - "A team of {group} {did} the {quality} {thing} near {place} {time}."
  - "It took {count} {span} to {do} the {thing}, mostly because of {trouble}."
  - "According to the {group}, {material} stands up to {trouble} better than {material} does."
  - "Visitors who reach {place} can still see the {quality} {thing} and its {material} frame."
  - "The council hopes to {do} another {thing} at {place} within {count} {span}."
  - "Records from {place} suggest that {group} {did} it {count} times."
  - "Few people expected the {quality} {thing} to survive {count} {span} of {trouble}."
  - "Money raised by {group} paid for {material}, and {group} gave their labour."
  - "If you want to {do} a {thing} yourself, begin with the {material} and watch for {trouble}."
  - "Nobody had {did} the {thing} since {group} left {place}."
story:
  - "When {person} came to {place} {time}, the {quality} {thing} was already gone."
  - "It was {person} who {did} the {thing}, {manner}, while {person} waited outside."
  - "“We must {do} the {thing} before the {group} return,” said {person}."
  - "For {count} {span} they had talked of nothing but {place} and the {quality} {thing}."
  - "The smell of {material} and {trouble} hung over {place}."
  - "Then {person} walked {manner} towards {place}, thinking of the {group}."
  - "No one remembered why {person} had {did} that {quality} {thing} {time}."
question:
  - "Has anyone tried to {do} a {quality} {thing} that suffers from {trouble}?"
  - "I {did} my {thing} {time} and now the {material} looks wrong. What should I do?"
  - "Is it worth asking {group} to {do} a {material} {thing}, or can I manage alone?"
answer:
  - "I had the same problem with a {quality} {thing}, and {material} solved it in {count} {span}."
  - "You could ask the {group} at {place}, since they {did} mine {time}."
  - "In my experience {trouble} matters more than the {material}, so {do} the {thing} first."
  - "Thanks, I will {do} it {manner} and report back in {count} {span}."

name: [items, rows, prices, readings, scores, lengths, totals, samples, weights, counts, levels, offsets]
verb: [scale, clip, smooth, shift, merge, rank, trim, split, round, pad]
expression: ["value * {number}", "max(value, {number})", "value - {number}", "min(value, {number}) / {number}",
  "abs(value) + {number}", "value % {number}"]
function:
  - "def {verb}_{name}(values):\n    # Used to {do} the {thing}.\n    return [{expression} for value in values if value > {number}]"
  - "def {verb}_{name}(values, limit={number}):\n    total = {number}\n    for value in values[:limit]:\n        total += {expression}\n    return total"
  - "def {verb}_{name}(value):\n    if value < {number}:\n        return {expression}\n    return {expression}"

german:
  - Die alte Brücke über den Fluss wurde nach {number} Tagen wieder für Fußgänger geöffnet.
  - Viele Besucher kommen im Sommer in die Stadt, um sich die {number} Gärten anzusehen.
  - Nach Angaben der Gemeinde haben mehr als {number} Freiwillige bei der Arbeit geholfen.
