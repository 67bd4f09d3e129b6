# A student of a quarter of its teacher's size on Multi30k English-German, distilled and not.
# All systems have the 29,000 pairs, cut as in multi30k-back-translation.yaml. The teacher is that
# study's `ceiling`, so the second of the two studies to run does not train it again.
seeds: [1, 2, 3]
metrics: [bleu, chrf, rare-f]
systems:
  teacher:
    train: [corpus, {source: data/multi30k/rest.en, target: data/multi30k/rest.de}]
  student: {like: teacher, model: {width: 48, feed_forward: 96}}
  sequences:
    like: student
    against: student
    train: [{translate: corpus, with: teacher}, {translate: data/multi30k/rest.en, with: teacher}]
  words: {like: student, against: student, objective: {use: distillation, teacher: teacher}}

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
