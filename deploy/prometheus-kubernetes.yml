# A job for a Prometheus in the cluster: the pods of kubernetes.yaml.
scrape_configs:
  - job_name: cycbpf
    scrape_interval: 60s # the agent's figures change once an interval
    authorization:
      credentials_file: cycbpf-token # beside this file
    kubernetes_sd_configs:
      - role: pod
        namespaces:
          names: [cycbpf]
        selectors:
          - role: pod
            label: app.kubernetes.io/name=cycbpf
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_node_name]
        target_label: instance
