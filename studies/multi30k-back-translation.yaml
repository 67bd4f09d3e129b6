# Back-translation on Multi30k English-German: 10,000 pairs, and the German side of the other 19,000.
# It takes about four hours on two recent AMD cores.
# Put train.en.gz and train.de.gz, whose addresses are in multi30k-baseline.yaml, into data/multi30k.
# Then cut them, in that folder:
#   for l in en de; do
#     zcat train.$l.gz | head -n 10000 > first.$l; zcat train.$l.gz | tail -n +10001 > rest.$l
#   done
seeds: [1, 2, 3]
metrics: [bleu, rare-f, chrf]
systems:
  base: {}
  reverse: {reverse: true}
  beam:
    against: base
    train: [corpus, {translate: data/multi30k/rest.de, with: reverse}]
  sampled:
    against: base
    train:
      - corpus
      - {translate: data/multi30k/rest.de, with: reverse, tag: bt, search: {sample: true}}
  top-10: # sampling without the unlikely subwords, to which label smoothing gives a tenth
    against: sampled
    seeds: 1
    train:
      - corpus
      - translate: data/multi30k/rest.de
        with: reverse
        tag: bt
        search: {sample: true, top_k: 10}
  random-half:
    against: base
    train: [corpus, {translate: data/multi30k/rest.de, with: reverse, count: 9500}]
  rare-half:
    against: random-half
    train: [corpus, {translate: data/multi30k/rest.de, with: reverse, count: 9500, select: rare}]
  ceiling:
    against: base
    train: [corpus, {source: data/multi30k/rest.en, target: data/multi30k/rest.de}]

local_copies: data/multi30k # files found here are not downloaded
corpora:
  multi30k:
    languages: en-de
    train: {source: data/multi30k/first.en, target: data/multi30k/first.de}
    dev:
      source:
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.en.gz
        checksum: sha256:14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28
      target:
        url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.de.gz
        checksum: sha256:f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a
    test:
      test2016:
        source:
          url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.en.gz
          checksum: sha256:611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9
        target:
          url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.de.gz
          checksum: sha256:9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8
