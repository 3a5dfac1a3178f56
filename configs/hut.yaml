# Karlsen and Pedersen (2008), tables 7.5 and 7.10.
name: hut
network: hut  # a stand-in; if you have the original, put its path here
cases: {train: 10000, test: 10000}
seed: 0
runs:
  - {score: jtc, lambda: [0.2, 0.5, 0.8, 0.85, 0.9]}
  - {score: bic, lambda: [0.2, 0.5, 0.8, 0.9]}
  # Appendix A compiled the whole graph for each candidate.
  - {score: jtc, lambda: [0.2, 0.5, 0.8, 0.85, 0.9], incremental: false}
  # Beyond the paper: the best BIC, and the best fit, within each budget.
  - {search: anneal, max_size: [1000, 4000, 16000], iterations: 2000000}
  - {best_fit: true, max_size: [1000, 4000, 16000], iterations: 1000000}
limits: {jt_size: 5000000}
