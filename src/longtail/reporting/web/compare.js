// Connects the comparison's controls to what it shows.

const WORDS_AT_FIRST = 10;
const SENTENCES_AT_FIRST = 10;
const MORE_AT_A_TIME = 25;

class ComparisonPage {
  constructor() {
    this.stored = [...document.querySelectorAll("script[data-corpus]")];
    setOptions(byId("corpus"), this.stored.map(({ dataset }) => [dataset.corpus, dataset.corpus]));
    byId("corpus-field").hidden = this.stored.length === 1;
    this.listen();
    this.openCorpus();
    byId("comparison").hidden = false;
  }

  listen() {
    const on = (id, event, action) => byId(id).addEventListener(event, action);
    on("corpus", "change", () => this.openCorpus());
    for (const id of ["test-set", "system-a", "system-b"]) {
      on(id, "change", () => this.compare());
    }
    on("swap", "click", () => this.choosePair(byId("system-b").value, byId("system-a").value));
    on("frequency", "change", () => this.listWords(WORDS_AT_FIRST));
    on("more-words", "click", () => this.listMoreWords());
    on("word", "input", () => this.chooseWord(byId("word").value));
    on("search", "input", () => this.listSentences());
    on("order", "change", () => this.listSentences());
    on("differing", "change", () => this.listSentences());
    on("clear", "click", () => this.chooseWordAlone(""));
    on("more-sentences", "click", () => this.addSentences(MORE_AT_A_TIME).focus());
    on("comparison", "click", (event) => this.followWord(event.target.closest("[data-word]")));
    for (const link of document.querySelectorAll("a[data-system]")) {
      link.addEventListener("click", () => this.followVerdict(link.dataset));
    }
  }

  /** Only the chosen corpus is parsed, so a study with several opens as fast as one with one. */
  openCorpus() {
    const corpus = JSON.parse(this.stored[byId("corpus").selectedIndex].textContent);
    const { rare, all, narrow } = bandsOf(corpus);
    this.corpus = corpus;
    this.bands = [rare, all, ...narrow];
    setOptions(byId("frequency"), this.bands.map((band) => [band.name, band.label]));
    const sets = corpus.sets.map(({ name }) => [name, name]);
    setOptions(byId("test-set"), [["", "All together"], ...sets]);
    for (const id of ["system-a", "system-b"]) {
      setOptions(byId(id), corpus.systems.map(({ name }) => [name, name]));
    }
    byId("set-field").hidden = sets.length === 1;
    for (const control of [byId("system-b").parentElement, byId("swap")]) {
      control.hidden = corpus.systems.length === 1;
    }
    byId("word").value = byId("search").value = "";
    this.choosePair(...corpus.first_pair);
  }

  choosePair(first, second) {
    byId("system-a").value = first;
    byId("system-b").value = second;
    this.compare();
  }

  /** The same system on both sides is shown alone, against the reference. */
  compare() {
    const { corpus } = this;
    const chosen = new Set(["system-a", "system-b"].map((id) => byId(id).selectedIndex));
    const systems = [...chosen].map((number) => corpus.systems[number]);
    const set = corpus.sets[byId("test-set").selectedIndex - 1];
    this.comparison = new Comparison(corpus, systems, set ? [set] : corpus.sets);
    byId("differing-field").hidden = !this.comparison.isPair;
    showGist(this.comparison);
    showAccuracy(this.comparison);
    showLegend(this.comparison);
    this.listWords(WORDS_AT_FIRST);
    this.chooseWord(byId("word").value);
  }

  listWords(limit) {
    this.wordLimit = limit;
    showWords(this.comparison, this.bands[byId("frequency").selectedIndex], limit);
  }

  listMoreWords() {
    const shown = this.wordLimit;
    this.listWords(shown + MORE_AT_A_TIME);
    document.querySelector(`.halves tbody tr:nth-child(${shown + 1}) button`).focus();
  }

  chooseWord(typed) {
    const hadWord = Boolean(this.word);
    const text = typed.trim();
    this.forms = text ? formsOf(this.comparison, text) : [];
    this.word = text ? (this.forms[0] ?? text) : null;
    this.orders = ordersOf(this.comparison, this.word);
    setOptions(byId("order"), Object.entries(this.orders).map(([name, [label]]) => [name, label]));
    if (this.word && !hadWord) {
      byId("order").value = "word";
    }
    this.listSentences();
  }

  /** Choose a word, and drop the other filters, which might hide its sentences. */
  chooseWordAlone(word) {
    byId("word").value = word;
    byId("search").value = "";
    byId("differing").checked = false;
    this.chooseWord(word);
  }

  followWord(clicked) {
    // A drag that selects text in a sentence ends in a click too.
    const isSelecting = clicked?.tagName === "SPAN" && !getSelection().isCollapsed;
    if (clicked && !isSelecting) {
      this.chooseWordAlone(clicked.dataset.word);
      byId("sentences").focus({ preventScroll: true });
      byId("sentences").scrollIntoView();
    }
  }

  /** Open the pair of systems behind a verdict in the summary. */
  followVerdict({ corpus, control, system }) {
    if (byId("corpus").value !== corpus) {
      byId("corpus").value = corpus;
      this.openCorpus();
    }
    byId("test-set").selectedIndex = 0;
    this.choosePair(control, system);
  }

  listSentences() {
    this.filter = {
      word: this.word,
      text: fold(byId("search").value).trim(),
      differing: this.comparison.isPair && byId("differing").checked,
    };
    const [, key] = this.orders[byId("order").value];
    this.found = findSentences(this.comparison, this.filter, key);
    showFound(this.comparison, this.found, this.word, this.forms);
    byId("sentence-list").replaceChildren();
    this.addSentences(SENTENCES_AT_FIRST);
  }

  /** Show the next sentences that were found, and return the element of the first. */
  addSentences(count) {
    const list = byId("sentence-list");
    const next = this.found.slice(list.childElementCount, list.childElementCount + count);
    const items = next.map((sentence) => sentenceItem(this.comparison, sentence, this.filter));
    list.append(...items);
    byId("more-sentences").hidden = list.childElementCount === this.found.length;
    return items[0];
  }
}

new ComparisonPage();
