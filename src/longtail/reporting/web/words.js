// Shows the words that B most gains and loses against A. For one system alone, it shows the words
// that it most often misses, and those that it most often writes wrongly.

const RANKINGS_OF_PAIR = {
  gained: { title: "Most gained by B", column: "Change", size: (tally) => tally.gain, sign: 1 },
  lost: { title: "Most lost by B", column: "Change", size: (tally) => -tally.gain, sign: -1 },
};
const RANKINGS_OF_ONE = {
  gained: { title: "Most missed", column: "Missed", size: (t) => t.wanted - t.right[0] },
  lost: { title: "Most often wrong", column: "Wrong", size: (t) => t.made[0] - t.right[0] },
};

/** Show the first `limit` words of each ranking, among the words of one band. */
function showWords(comparison, band, limit) {
  const tallies = comparison.talliesIn(band);
  const rankings = comparison.isPair ? RANKINGS_OF_PAIR : RANKINGS_OF_ONE;
  let hasMore = false;
  for (const [id, ranking] of Object.entries(rankings)) {
    const ranked = rankWords(tallies, ranking);
    const total = element("span", { class: "note" }, [counted(ranked.length, "word")]);
    const content = ranked.length
      ? wordsTable(comparison, ranked.slice(0, limit), ranking)
      : element("p", { class: "note" }, ["There is none at this frequency."]);
    byId(id).replaceChildren(element("h4", {}, [ranking.title, " ", total]), content);
    hasMore ||= ranked.length > limit;
  }
  byId("more-words").hidden = !hasMore;
}

/** Return the words that a ranking counts, the largest first, and among equals the rarest. */
function rankWords(tallies, { size }) {
  return tallies
    .filter((tally) => size(tally) > 0)
    .sort((one, other) => size(other) - size(one) || one.seen - other.seen);
}

function wordsTable(comparison, ranked, ranking) {
  const { corpus, systems, isPair } = comparison;
  const title = (content, attributes) => element("th", { scope: "col", ...attributes }, [content]);
  const cell = (content, attributes) => element("td", attributes, [content]);
  const titles = [
    title("Word", { class: "label" }),
    title("Seen"),
    title("Wanted", { class: "optional" }),
    ...systems.map((_, side) => title(isPair ? sideTag(side) : "Right")),
    title(ranking.column),
  ];
  const rows = ranked.map((tally) => {
    const size = ranking.size(tally);
    return element("tr", {}, [
      element("th", { scope: "row", class: "label" }, [wordButton(tally.word, corpus)]),
      cell(wholeNumber(tally.seen)),
      cell(wholeNumber(tally.wanted), { class: "optional" }),
      ...systems.map((_, side) => cell(rightOfMade(tally, side))),
      cell(isPair ? change(ranking.sign * size, wholeNumber) : wholeNumber(size)),
    ]);
  });
  const table = element("table", {}, [
    element("thead", {}, [element("tr", {}, titles)]),
    element("tbody", {}, rows),
  ]);
  return element("div", { class: "scrolls" }, [table]);
}

function rightOfMade(tally, side) {
  return `${wholeNumber(tally.right[side])} of ${wholeNumber(tally.made[side])}`;
}
