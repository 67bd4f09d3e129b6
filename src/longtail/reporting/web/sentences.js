// Finds and sorts the sentences to read.

// Each order has a label, and a key by which the largest sentence comes first.
const chrfGain = ({ chrf }) => chrf[1] - chrf[0];
const rareGain = ({ rareRight }) => rareRight[1] - rareRight[0];
const ORDERS_OF_PAIR = {
  gain: ["B's gain in chrF", chrfGain],
  loss: ["B's loss in chrF", (sentence) => -chrfGain(sentence)],
  "rare-gain": ["Rare words gained", rareGain],
  "rare-loss": ["Rare words lost", (sentence) => -rareGain(sentence)],
};
const ORDERS_OF_ONE = {
  worst: ["Lowest chrF", ({ chrf }) => -chrf[0]],
  best: ["Highest chrF", ({ chrf }) => chrf[0]],
  missed: ["Rare words missed", ({ rareWanted, rareRight }) => rareWanted - rareRight[0]],
};
const ORDERS_OF_ANY = {
  line: ["Line number", ({ number }) => -number],
  longest: ["Longest", ({ length }) => length],
  shortest: ["Shortest", ({ length }) => -length],
};

/** Return the orders on offer. With a chosen word, the first shows why it is in its table. */
function ordersOf(comparison, word) {
  const orders = { ...(comparison.isPair ? ORDERS_OF_PAIR : ORDERS_OF_ONE), ...ORDERS_OF_ANY };
  if (word === null) {
    return orders;
  }
  const direction = comparison.tallies.get(word)?.gain < 0 ? -1 : 1;
  const key = ({ number }) => {
    const times = (words) => words.filter((own) => own === word).length;
    const [wanted, first, second] = comparison.wordsOf(number).map(times);
    return comparison.isPair
      ? direction * (Math.min(second, wanted) - Math.min(first, wanted))
      : Math.abs(wanted - first);
  };
  return { word: [comparison.isPair ? "The word's change" : "The word's errors", key], ...orders };
}

/** Return the words that typed text may stand for: itself, then those with other case or quotes. */
function formsOf(comparison, typed) {
  const wanted = fold(typed);
  const forms = [...comparison.tallies.keys()].filter((word) => fold(word) === wanted);
  const isTyped = (word) => word.normalize() === typed.normalize();
  const wantedTimes = (word) => comparison.tallies.get(word).wanted;
  return forms.sort((a, b) => isTyped(b) - isTyped(a) || wantedTimes(b) - wantedTimes(a));
}

/** Return the sentences that pass the filter, sorted by a key. Equal ones keep their order. */
function findSentences(comparison, filter, key) {
  const passes = (sentence) =>
    (!filter.differing || sentence.differs) &&
    (filter.word === null || holdsWord(comparison, sentence, filter.word)) &&
    (!filter.text || searchableLines(comparison, sentence).some((l) => l.includes(filter.text)));
  return comparison.sentences
    .filter(passes)
    .map((sentence) => ({ sentence, size: key(sentence) }))
    .sort((one, other) => other.size - one.size)
    .map(({ sentence }) => sentence);
}

function holdsWord(comparison, { number }, word) {
  return comparison.wordsOf(number).some((words) => words.includes(word));
}

/** Return a sentence's folded lines, which are kept for the next letter that is typed. */
function searchableLines({ corpus, systems }, sentence) {
  const { number } = sentence;
  sentence.folded ??= [
    corpus.sources?.[number] ?? "",
    corpus.reference.lines[number],
    ...systems.map((system) => system.text.lines[number]),
  ].map(fold);
  return sentence.folded;
}

/** Say how many sentences were found, and what is known of the chosen word. */
function showFound(comparison, found, word, forms) {
  const total = counted(comparison.sentences.length, "sentence");
  const parts = [`${wholeNumber(found.length)} of ${total}. `];
  if (word !== null) {
    const name = isolated(word, { lang: comparison.corpus.target_writing.lang });
    parts.push(element("strong", {}, [name]), ...describeWord(comparison, word));
  }
  if (forms.length > 1) {
    parts.push(" Counted apart:");
    parts.push(...forms.slice(1).flatMap((form) => [" ", wordButton(form, comparison.corpus)]));
  }
  byId("found").replaceChildren(...parts);
}

function describeWord(comparison, word) {
  const { corpus, systems } = comparison;
  const tally = comparison.tallies.get(word);
  if (!tally) {
    return [" is not a word of the reference or of these outputs. The search finds any text."];
  }
  const seen = `${counted(tally.seen, "time")} in ${countedIn(corpus)}`;
  const wanted = `, and ${counted(tally.wanted, "time")} in the reference`;
  const parts = [` is seen ${seen}${corpus.counted_in === "training" ? wanted : ""}.`];
  systems.forEach((system, side) => {
    const uses = tally.made[side] ? `is right in ${rightOfMade(tally, side)}` : "never writes it";
    parts.push(" ", isolated(system.name), ` ${uses}.`);
  });
  return parts;
}
