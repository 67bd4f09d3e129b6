# The demo study: both papers in miniature, sized for two cores.
# To run your own, copy this file and pass it with `snakemake --cores N --configfile FILE`.
# It inherits nothing from this one: what it leaves out comes from the papers' recipes.
# docs/study.md lists every key.

name: demo # results go to results/demo/
seeds: [1] # every system is trained once for each

corpora:
  software:
    languages: en-fr
    # Your own text goes here as {source: train.en, target: train.fr} or {tsv: train.tsv}.
    # The demo reads the French translations that four open-source programs ship with.
    train:
      wheels:
        - requirement: gramps==6.0.8
          sha256: 56f03bcb643320eb9f9892d4c3f8bbe7c4c4d2e4c71e56f598584af24561ec1c
        - requirement: plone.app.locales==7.0.4
          sha256: de96a5d0dc1fe5ab540fa6f993805c09da80a9518aa7a309e8cd1f433e3ae6aa
        - requirement: Django==5.2.20
          sha256: 3b06f7a4843dea6bc14e33daf2044a40dc6df8c2105765ea03a29c64b61be0e0
        - requirement: jupyterlab-language-pack-fr-FR==4.5.post3
          sha256: 9f6ce9d4e64b367ff084a2313af29d6ad8a02d1d08000f3e6c53e2856fa9a11f
    # Dev and test sets are files too, or are split off the training data.
    dev: {split: 250, min_words: 4}
    test:
      test: {split: 500, min_words: 4}
    cleaning: {max_words: 50, max_ratio: 4}
    casing: truecase # or lowercase, or keep

# Token-level adaptive training: a baseline, then fine-tuning with weights on rare tokens.
adaptive:
  bpe: {size: 3000, joint: true} # merges
  model:
    architecture: transformer
    encoder_layers: 2
    decoder_layers: 1
    width: 128
    feed_forward: 384
    heads: 4
    norm: pre
    dropout: 0
    lexical_module: true
    fixnorm: true
  training:
    steps: 600 # or epochs
    batch_tokens: 1024 # or batch_sentences
    accumulate: 1 # batches to an update
    optimizer: muon
    weight_decay: 0.05
    learning_rate: 7e-3
    schedule: linear
    warmup: 30
    validate_every: 200
  fine_tuning: # as `training`, but for these
    steps: 60
    learning_rate: 1e-3
    warmup: 10
  systems:
    baseline-ft: # the same extra training, without weights
    exp: {T: 0.35}
    k2: {T: 1.75}

# The baseline again, with its search guided by a lexicon of rare words. A model that has
# learnt so little gains from twice the default strength.
metrics: [bleu, rare-f]
systems:
  lexicon: {models: baseline, decoding: {use: lexicon, strength: 14}, against: baseline}

# Block multitask learning: one encoder with a decoder for each BPE size, beside a single-task
# model for each size. MEMT then combines the outputs of each kind.
bmtl:
  variants:
    bmtl1: {source: 2000, targets: [500, 1000, 2000]} # vocabulary sizes
  model:
    architecture: cgru
    embedding: 96
    encoder_layers: 1
    encoder_width: 96
    decoder_width: 192
    dropout: 0
  training:
    steps: 560
    batch_sentences: 64
    optimizer: muon
    weight_decay: 0.05
    learning_rate: 9e-3
    schedule: linear
    label_smoothing: 0.1
    validate_every: 280
