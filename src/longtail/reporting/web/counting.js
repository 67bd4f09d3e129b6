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
    for (const side of [0, 1]) {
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

  /** Return how often a word occurs in the training targets, or else in the references. */
  frequency(word) {
    return Object.hasOwn(this.corpus.counts, word) ? this.corpus.counts[word] : 0;
  }

  isRare(word) {
    return this.frequency(word) < this.corpus.rare_below;
  }

  /** Return the words of one sentence's reference, and then those of each output. */
  wordsOf(number) {
    const texts = [this.corpus.reference, ...this.systems.map((system) => system.text)];
    return texts.map((text) => splitWords(text.words[number]));
  }

  /** Return the words whose frequency is at least `least` and under `below`, with their tallies. */
  wordsIn({ least, below }) {
    return [...this.tallies].filter(([word]) => {
      const frequency = this.frequency(word);
      return least <= frequency && frequency < below;
    });
  }

  total(band) {
    const total = new Tally();
    for (const [, tally] of this.wordsIn(band)) {
      total.add(tally);
    }
    return total;
  }

  /** Add a sentence to the tallies, and return the figures that it can be sorted by. */
  countSentence(number) {
    const [reference, ...outputs] = this.wordsOf(number);
    const rareRight = [0, 0];
    for (const word of reference) {
      this.tallyOf(word).wanted++;
    }
    outputs.forEach((words, side) => {
      const isRight = wordsFoundIn(words, countWords(reference));
      words.forEach((word, place) => {
        const tally = this.tallyOf(word);
        tally.made[side]++;
        if (isRight[place]) {
          tally.right[side]++;
          rareRight[side] += this.isRare(word) ? 1 : 0;
        }
      });
    });
    return {
      length: reference.length,
      chrf: this.systems.map((system) => system.chrf[number]),
      rareWanted: reference.filter((word) => this.isRare(word)).length,
      rareRight,
      differs: new Set(this.systems.map((system) => system.text.lines[number])).size > 1,
    };
  }

  tallyOf(word) {
    if (!this.tallies.has(word)) {
      this.tallies.set(word, new Tally());
    }
    return this.tallies.get(word);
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
