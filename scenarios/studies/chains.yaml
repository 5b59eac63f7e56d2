# A careless team makes several mistakes in one run. Which become decisive after an earlier fix? See docs/studies.md.
title: When one fix is not enough
system: magentic-one
tasks: word
limit: 2
models: ["sim:slip=1"]
samples: 8
curves: { runs: 2, outcome: failure }
repairChains: { runs: 2, correctorModel: "sim:slip=0", fixes: 1 }
