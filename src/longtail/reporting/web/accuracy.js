// Shows the gist of a comparison, and its table of accuracy by word frequency.

const MEASURES = { f: "F", precision: "Precision", recall: "Recall" };

function showGist(comparison) {
  const { corpus, systems, sentences } = comparison;
  const rare = comparison.total(bandsOf(corpus).rare);
  const names = systems.map((system) => element("strong", {}, [isolated(system.name)]));
  const found = `${wholeNumber(rare.right.at(systems.length - 1))} of the reference's`;
  const parts = [names.at(-1), ` finds ${found} ${counted(rare.wanted, "rare word")}`];
  if (comparison.isPair) {
    const differing = sentences.filter((sentence) => sentence.differs).length;
    parts.push(", and ", names[0], ` finds ${wholeNumber(rare.right[0])}. They differ in `);
    parts.push(`${wholeNumber(differing)} of ${counted(sentences.length, "sentence")}.`);
  } else {
    parts.push(`, in ${counted(sentences.length, "sentence")}.`);
  }
  byId("gist").replaceChildren(...parts);
  byId("basis").textContent = [seedsNote(systems), frequencyNote(corpus)].join(" ").trim();
  byId("left-out").hidden = corpus.left_out === 0;
  byId("left-out").textContent =
    `To keep the page small enough to open, this section leaves out ` +
    `${counted(corpus.left_out, "sentence")} at the end of the test sets. ` +
    `Its figures are those of the rest.`;
}

function seedsNote(systems) {
  const [first, second = first] = systems.map((system) => system.seed);
  if (first === null) {
    return "";
  }
  return first === second
    ? `This section shows seed ${first} alone.`
    : `This section shows seed ${first} of A and seed ${second} of B.`;
}

function frequencyNote(corpus) {
  const rule = `A word is rare if it is seen under ${corpus.rare_below} times`;
  return corpus.counted_in === "training"
    ? `${rule} in the training targets.`
    : `No training text was given, so frequencies are those of the references. ${rule} there.`;
}

function showAccuracy(comparison) {
  const { rare, all, narrow } = bandsOf(comparison.corpus);
  const rows = (bands) => bands.map((band) => accuracyRow(comparison, band));
  const table = element("table", {}, [
    accuracyHead(comparison),
    element("tbody", {}, rows(narrow)),
    element("tbody", { class: "totals" }, rows([rare, all])),
  ]);
  byId("accuracy-table").replaceChildren(table);
}

function accuracyHead(comparison) {
  const title = (content, attributes) => element("th", { scope: "col", ...attributes }, [content]);
  const rowspan = comparison.isPair ? 2 : 1;
  const groups = [
    title(`Times seen in ${countedIn(comparison.corpus)}`, { class: "label", rowspan }),
    title("Wanted", { class: "optional", rowspan }),
    title("F, from 0 to 100", { class: "bars label", rowspan }),
  ];
  const sides = [];
  for (const label of Object.values(MEASURES)) {
    groups.push(title(label, comparison.isPair ? { class: "group", colspan: 3 } : {}));
    sides.push(title(sideTag(0)), title(sideTag(1)), title("Change"));
  }
  const rows = comparison.isPair ? [groups, sides] : [groups];
  return element("thead", {}, rows.map((cells) => element("tr", {}, cells)));
}

function accuracyRow(comparison, band) {
  const total = comparison.total(band);
  const bars = comparison.systems.map((_, side) => {
    const style = `width: ${total.f(side) || 0}%`;
    return element("div", { class: `bar ${SIDES[side].toLowerCase()}`, style });
  });
  const cells = [
    element("th", { scope: "row", class: "label" }, [band.label]),
    element("td", { class: "optional" }, [wholeNumber(total.wanted)]),
    element("td", { class: "bars" }, bars),
  ];
  for (const measure of Object.keys(MEASURES)) {
    const scores = comparison.systems.map((_, side) => total[measure](side));
    const shown = scores.map(oneDecimal);
    if (comparison.isPair) {
      shown.push(change(scores[1] - scores[0]));
    }
    cells.push(...shown.map((content) => element("td", { class: measure }, [content])));
  }
  return element("tr", { "data-band": band.name }, cells);
}
