// Finds the scorer's words in a raw line, so that the line can be shown just as it was written.
// A word is not always a substring of its line: the scorer changes case, composes accents, and
// normalises quotes and dashes. So both are folded to a form in which those changes vanish.

const CHARACTER = /\P{M}\p{M}*|\p{M}+/gu; // with its accents, which must not be parted from it
const LETTER = /[\p{L}\p{N}]/u;
const MOST_SKIPPED = 100; // how far past the previous word the next one is looked for

/** Return text without the differences that neither locating nor searching should see. */
function fold(text) {
  return text
    .replace(/["`´‘’‚“”„«»]/g, "'")
    .normalize("NFKD")
    .toLowerCase()
    .replace(/ς/g, "σ")
    .replace(/[–—]/g, "-")
    .replace(/\s/g, " ")
    .replace(/[\p{Cc}\p{Cf}]/gu, "");
}

/** A raw line, cut into characters that remember where they are in its folded form. */
class FoldedLine {
  constructor(line) {
    this.characters = line.match(CHARACTER) ?? [];
    this.folded = "";
    this.origins = []; // for each place in `folded`, the number of its character
    this.characters.forEach((character, number) => {
      this.folded += fold(character);
      while (this.origins.length < this.folded.length) {
        this.origins.push(number);
      }
    });
  }

  /** Return, for each character, the number of the word that it belongs to, or else -1. */
  locate(words) {
    const owners = this.characters.map(() => -1);
    const taken = new Uint8Array(this.folded.length);
    let afterLetters = 0; // where the last word with letters ended
    words.forEach((word, number) => {
      const wanted = fold(word);
      const hasLetters = LETTER.test(wanted);
      const start = hasLetters
        ? this.findNear(wanted, afterLetters)
        : this.findPunctuation(wanted, afterLetters, taken);
      if (start < 0 || !wanted) {
        return; // it is counted like any other word, but not marked
      }
      const end = start + wanted.length;
      taken.fill(1, start, end);
      owners.fill(number, this.origins[start], this.origins[end - 1] + 1);
      afterLetters = hasLetters ? end : afterLetters;
    });
    return owners;
  }

  /** Return, for each character, whether it lies in an occurrence of the folded text `wanted`. */
  occurrences(wanted) {
    const hits = this.characters.map(() => false);
    let start = wanted ? this.folded.indexOf(wanted) : -1;
    while (start >= 0) {
      const end = start + wanted.length;
      hits.fill(true, this.origins[start], this.origins[end - 1] + 1);
      start = this.folded.indexOf(wanted, end);
    }
    return hits;
  }

  findNear(wanted, from) {
    const offset = this.folded.slice(from, from + MOST_SKIPPED + wanted.length).indexOf(wanted);
    return offset < 0 ? -1 : from + offset;
  }

  /** Moses may swap a quote and a stop, so any free place before the next letter will do. */
  findPunctuation(wanted, from, taken) {
    for (let start = from; start < this.folded.length; start++) {
      if (!taken[start] && this.folded.startsWith(wanted, start)) {
        return start;
      }
      if (LETTER.test(this.folded[start])) {
        break;
      }
    }
    return -1;
  }
}
