# The agent on every node. docs/production.md gives the steps and the reason for each privilege.
apiVersion: v1
kind: Namespace
metadata:
  name: cycbpf
  labels:
    # hostPID, hostPath and the capabilities are outside the baseline policy.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cycbpf
  namespace: cycbpf
  labels:
    app.kubernetes.io/name: cycbpf
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: cycbpf
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cycbpf
    spec:
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      terminationGracePeriodSeconds: 60
      containers:
        - name: agent
          # Built from deploy/Containerfile. Put your registry's name for it here.
          image: localhost/cycbpf:0.1.0
          args:
            - agent
            - --dir=/var/lib/cycbpf
            - --name=$(NODE_NAME)
            - --listen=[$(POD_IP)]:9464
            - --token-file=/etc/cycbpf/token
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
          ports:
            - name: metrics
              containerPort: 9464
          startupProbe:
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 30
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 20m
              memory: 128Mi
            limits:
              # The child that reads a large binary's debug information is charged here too.
              memory: 1Gi
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
            # The default profiles let a container read only processes under the same profile.
            appArmorProfile:
              type: Unconfined
            seLinuxOptions:
              type: spc_t
            capabilities:
              drop:
                - ALL
              add:
                - BPF
                - PERFMON
                - SYS_PTRACE
                - CHECKPOINT_RESTORE
                - DAC_READ_SEARCH
                - SETUID
                - SETGID
                - KILL
                # Only for nodes whose kernel.perf_event_paranoid is above 2, such as Debian's:
                # - SYS_ADMIN
          volumeMounts:
            - name: profiles
              mountPath: /var/lib/cycbpf
            - name: token
              mountPath: /etc/cycbpf
              readOnly: true
            - name: cgroups
              mountPath: /sys/fs/cgroup
              readOnly: true
      volumes:
        - name: profiles
          hostPath:
            path: /var/lib/cycbpf
            type: DirectoryOrCreate
        - name: token
          secret:
            secretName: cycbpf-token
            defaultMode: 0400
        - name: cgroups
          hostPath:
            path: /sys/fs/cgroup
            type: Directory
