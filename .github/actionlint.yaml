self-hosted-runner:
  labels: [arc, pvc]
