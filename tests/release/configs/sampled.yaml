# With the two beside it, this uses every key that a config had in the first release.
name: sampled
network: asia
cases: {train: 400, test: 100}
seed: 3
replicates: 1
limits: {jt_size: 1000, seconds: 3600, memory: 8GB}
runs:
  - {score: [jtc, bic], lambda: [0.5, 1]}
  - {incremental: false}
  - {score: bdeu, ess: 4, max_parents: 2, max_family_size: 8, pseudo_count: 0.5, time_limit: 3000}
  - {max_size: 30, iterations: 2000, seed: 7}
  - {max_size: 24, iterations: 2000, require: [[smoke, lung]], forbid: [[either, xray]]}
  - {search: order, tiers: [[asia, smoke], [dysp]]}
  - {search: [ges, chow-liu]}
  - {search: pc, significance: 0.01}
  - {search: [tan, naive-bayes], class: lung}
