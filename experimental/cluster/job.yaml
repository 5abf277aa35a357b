# One afl-sp worker for each index of a Job, all on one shared volume.
# Build the image from the Dockerfile beside this file and name it below.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: afl-sp-out
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 20Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: afl-sp
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A pod that fails or is lost is replaced under its index, and resumes.
  backoffLimit: 100
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: worker
          image: afl-sp-target:0.1.0
          # afl-fuzz exits with 0 on SIGTERM, so a worker on a node that shuts down would count
          # as complete. This shell passes the signal on, lets it save its state, and fails.
          command:
            - sh
            - -c
            - |
              trap 'kill -TERM $!; wait $!; exit 143' TERM
              afl-sp-fuzz "$@" &
              wait $!
            - worker
          args:
            [-S, worker-$(INDEX), -i, /fuzz/seeds, -o, /out, -V, $(FUZZ_SECONDS), --, /fuzz/target]
          env:
            - name: INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
            - {name: FUZZ_SECONDS, value: "86400"}
            - {name: AFL_AUTORESUME, value: "1"}
            # Pods cannot see which CPUs the others have taken.
            - {name: AFL_NO_AFFINITY, value: "1"}
            # The input file changes at every run, so it stays off the shared volume.
            - {name: AFL_TMPDIR, value: /tmp}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "1", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: out, mountPath: /out}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: out
          persistentVolumeClaim:
            claimName: afl-sp-out
        - name: scratch
          emptyDir:
            medium: Memory
