// Shows one sentence: its source, its reference and each output, as written and with marks.

/** `filter.word` is the chosen word, if any, and `filter.text` the folded text searched for. */
function sentenceItem(comparison, sentence, filter) {
  const { corpus, systems } = comparison;
  const words = comparison.wordsOf(sentence.number);
  const differences = markDifferences(words[0], words.slice(1));
  const texts = [corpus.reference, ...systems.map((system) => system.text)];
  const labels = [["Reference"], ...systems.map((_, side) => systemLabel(comparison, side))];

  const rows = [];
  if (corpus.sources) {
    const line = markedLine(corpus.sources[sentence.number], [], filter.text);
    rows.push(element("dt", {}, ["Source"]), element("dd", corpus.source_writing, line));
  }
  texts.forEach((text, row) => {
    const marked = words[row].map((word, place) => {
      const { seen, isRare } = comparison.tallies.get(word);
      const rare = isRare ? "rare" : "";
      const chosen = word === filter.word ? "chosen" : "";
      return {
        class: [differences[row][place], rare, chosen].filter(Boolean).join(" "),
        title: `Seen ${counted(seen, "time")} in ${countedIn(corpus)}`,
        "data-word": word,
      };
    });
    const line = markedLine(text.lines[sentence.number], marked, filter.text);
    rows.push(element("dt", {}, labels[row]), element("dd", corpus.target_writing, line));
  });
  const heading = sentenceHeading(comparison, sentence);
  return element("li", { tabindex: -1 }, [heading, element("dl", {}, rows)]);
}

function systemLabel(comparison, side) {
  const name = isolated(comparison.systems[side].name);
  return comparison.isPair ? [sideTag(side), " ", name] : [name];
}

function sentenceHeading(comparison, { set, line, chrf }) {
  const place = set ? [isolated(set), `, line ${line}`] : [`Line ${line}`];
  const scores = [`chrF ${chrf.map(oneDecimal).join(" → ")}`];
  if (comparison.isPair) {
    scores.push(" ", change(chrf[1] - chrf[0]));
  }
  return element("p", { class: "note" }, [element("span", {}, place), element("span", {}, scores)]);
}

/**
 * Return the nodes of a raw line. Each word that is found in it becomes an element with the given
 * attributes. Nothing is added or left out, so no space comes between the words of Thai or Chinese.
 */
function markedLine(line, attributesOfWords, searched) {
  const folded = new FoldedLine(line);
  const owners = folded.locate(attributesOfWords.map((attributes) => attributes["data-word"]));
  const hits = folded.occurrences(searched);
  return runsOf(owners, 0, owners.length).flatMap(({ value: owner, start, end }) => {
    const nodes = runsOf(hits, start, end).map((run) => {
      const text = folded.characters.slice(run.start, run.end).join("");
      return run.value ? element("mark", {}, [text]) : text;
    });
    return owner < 0 ? nodes : [element("span", attributesOfWords[owner], nodes)];
  });
}

/** Return the stretches of equal values between two places of a list. */
function runsOf(values, from, to) {
  const runs = [];
  for (let place = from; place < to; place++) {
    if (runs.at(-1)?.value === values[place]) {
      runs.at(-1).end++;
    } else {
      runs.push({ value: values[place], start: place, end: place + 1 });
    }
  }
  return runs;
}

function showLegend(comparison) {
  const [right, wrong] = comparison.isPair
    ? ["differs, and is in the reference", "differs, and is not"]
    : ["missed", "not in the reference"];
  const marks = { right, wrong, rare: "rare", chosen: "the chosen word" };
  const sample = ([mark, meaning]) => element("span", { class: mark }, [meaning]);
  const samples = Object.entries(marks).map(sample);
  byId("legend").replaceChildren(...samples, element("span", {}, ["Click any word to choose it."]));
}
