// Finds the words in which two sentences differ.

const LARGEST_ALIGNMENT = 4_000_000; // pairs of words; beyond it, their order is ignored

/** Return, for each of two lists of words, which of them lie in a longest common subsequence. */
function sharedWords(first, second) {
  if (first.length * second.length > LARGEST_ALIGNMENT) {
    return [wordsFoundIn(first, countWords(second)), wordsFoundIn(second, countWords(first))];
  }
  // longest[i][j] is the length of that subsequence for the words from i and from j onwards.
  const newRow = () => new Uint16Array(second.length + 1);
  const longest = Array.from({ length: first.length + 1 }, newRow);
  for (let i = first.length - 1; i >= 0; i--) {
    for (let j = second.length - 1; j >= 0; j--) {
      longest[i][j] =
        first[i] === second[j]
          ? longest[i + 1][j + 1] + 1
          : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  const shared = [first.map(() => false), second.map(() => false)];
  let [i, j] = [0, 0];
  while (i < first.length && j < second.length) {
    if (first[i] === second[j]) {
      shared[0][i++] = true;
      shared[1][j++] = true;
    } else if (longest[i + 1][j] >= longest[i][j + 1]) {
      i++;
    } else {
      j++;
    }
  }
  return shared;
}

/** Return whether each word is among the counted ones. Each that is found uses one of them up. */
function wordsFoundIn(words, counts) {
  return words.map((word) => {
    const left = counts.get(word) ?? 0;
    counts.set(word, left - 1);
    return left > 0;
  });
}

/** Mark each word that is not shared as "right" or "wrong", by whether the reference has it. */
function judgeDifferences(words, shared, reference) {
  const unused = countWords(reference);
  // The shared words are matched first, so that repeating one of them is not right as well.
  wordsFoundIn(words.filter((_, number) => shared[number]), unused);
  return words.map((word, number) => {
    if (shared[number]) {
      return "";
    }
    return wordsFoundIn([word], unused)[0] ? "right" : "wrong";
  });
}

/** Return the marks of the reference's words, and then those of each output's. */
function markDifferences(reference, outputs) {
  if (outputs.length === 1) {
    const [output] = outputs;
    return [
      wordsFoundIn(reference, countWords(output)).map((found) => (found ? "" : "right")),
      wordsFoundIn(output, countWords(reference)).map((found) => (found ? "" : "wrong")),
    ];
  }
  const shared = sharedWords(...outputs);
  return [
    reference.map(() => ""),
    ...outputs.map((words, side) => judgeDifferences(words, shared[side], reference)),
  ];
}
