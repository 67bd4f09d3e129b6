// Counts the words that systems get right, by the rule of word_accuracy in evaluation/rarity.py:
// a word is right as often as both the output and the reference have it in the same sentence.

function splitWords(line) {
  return line ? line.split(" ") : [];
}

function countWords(words) {
  const counts = new Map();
  for (const word of words) {
    counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  return counts;
}

/** How often a word, or a band of words, is in the reference, and each system made and hit it. */
class Tally {
  constructor() {
    this.wanted = 0;
    this.made = [0, 0];
    this.right = [0, 0];
  }

  add(other) {
    this.wanted += other.wanted;
    for (let side = 0; side < SIDES.length; side++) {
      this.made[side] += other.made[side];
      this.right[side] += other.right[side];
    }
  }

  /** How many more times B is right than A. */
  get gain() {
    return this.right[1] - this.right[0];
  }

  // Each score is in percent, and is NaN where there is nothing to divide by.

  precision(side) {
    return (100 * this.right[side]) / this.made[side];
  }

  recall(side) {
    return (100 * this.right[side]) / this.wanted;
  }

  f(side) {
    return (100 * this.right[side]) / ((this.made[side] + this.wanted) / 2);
  }
}

class WordTally extends Tally {
  /** `seen` is how often the word occurs in the training targets, or else in the references. */
  constructor(word, seen, isRare) {
    super();
    this.word = word;
    this.seen = seen;
    this.isRare = isRare;
  }
}

/** One or two systems on some of a corpus's test sentences, with a tally for every word. */
class Comparison {
  /** `sets` are some of `corpus.sets`. `corpus` is what comparison_data wrote in Python. */
  constructor(corpus, systems, sets) {
    this.corpus = corpus;
    this.systems = systems;
    this.isPair = systems.length === 2;
    this.tallies = new Map();
    this.sentences = [];
    let first = 0;
    for (const set of corpus.sets) {
      if (sets.includes(set)) {
        for (let line = 1; line <= set.sentences; line++) {
          const number = first + line - 1;
          this.sentences.push({ number, set: set.name, line, ...this.countSentence(number) });
        }
      }
      first += set.sentences;
    }
  }

  /** Return the words of one sentence's reference, and then those of each output. */
  wordsOf(number) {
    const texts = [this.corpus.reference, ...this.systems.map((system) => system.text)];
    return texts.map((text) => splitWords(text.words[number]));
  }

  /** Return the tallies of the words whose frequency is at least `least` and under `below`. */
  talliesIn({ least, below }) {
    return [...this.tallies.values()].filter((own) => least <= own.seen && own.seen < below);
  }

  total(band) {
    const total = new Tally();
    for (const tally of this.talliesIn(band)) {
      total.add(tally);
    }
    return total;
  }

  /** Add a sentence to the tallies, and return the figures that it can be sorted by. */
  countSentence(number) {
    // Looking words up takes most of the time, so each is looked up once.
    const toTallies = (words) => words.map((word) => this.tallyOf(word));
    const [reference, ...outputs] = this.wordsOf(number).map(toTallies);
    const rareRight = [0, 0];
    for (const tally of reference) {
      tally.wanted++;
    }
    outputs.forEach((output, side) => {
      const isRight = wordsFoundIn(output, countWords(reference));
      output.forEach((tally, place) => {
        tally.made[side]++;
        if (isRight[place]) {
          tally.right[side]++;
          rareRight[side] += tally.isRare ? 1 : 0;
        }
      });
    });
    const lines = this.systems.map((system) => system.text.lines[number]);
    return {
      length: reference.length,
      chrf: this.systems.map((system) => system.chrf[number]),
      rareWanted: reference.filter((tally) => tally.isRare).length,
      rareRight,
      differs: lines[0] !== lines.at(-1),
    };
  }

  tallyOf(word) {
    let tally = this.tallies.get(word);
    if (!tally) {
      const { counts, rare_below } = this.corpus;
      // A word such as "constructor" must not find what every object inherits.
      const seen = Object.hasOwn(counts, word) ? counts[word] : 0;
      tally = new WordTally(word, seen, seen < rare_below);
      this.tallies.set(word, tally);
    }
    return tally;
  }
}

/** Return the ranges of frequency that words are grouped by: the rare, all, and each band. */
function bandsOf(corpus) {
  const narrow = corpus.bands.map(({ name, least }, number) => {
    const below = corpus.bands[number + 1]?.least ?? Infinity;
    return { name, label: least === 0 ? "0 (unseen)" : name, least, below };
  });
  const below = corpus.rare_below;
  return {
    rare: { name: "rare", label: `Rare (under ${below})`, least: 0, below },
    all: { name: "all", label: "All words", least: 0, below: Infinity },
    narrow,
  };
}

/** Return the name of the text that frequencies were counted in. */
function countedIn(corpus) {
  return corpus.counted_in === "training" ? "training" : "the references";
}
