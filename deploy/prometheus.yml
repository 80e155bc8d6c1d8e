# Jobs to add to Prometheus's configuration. The agent's figures change once an interval.
scrape_configs:
  # An agent on this host, started with --listen 9464.
  - job_name: cycbpf
    scrape_interval: 60s
    static_configs:
      - targets: ["127.0.0.1:9464"]

  # The pods of deploy/kubernetes.yaml, from a Prometheus in the same cluster.
  - job_name: cycbpf-nodes
    scrape_interval: 60s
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
