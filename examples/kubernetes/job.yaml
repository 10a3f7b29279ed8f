# Converts /data/photos in 64 shards, 16 at a time. docs/large-runs.md explains it.
apiVersion: batch/v1
kind: Job
metadata:
  name: tensorprep
spec:
  completionMode: Indexed
  completions: 64 # The same number as in --shard, and as in merge.yaml.
  parallelism: 16
  # Each shard has retries of its own, so one that keeps failing does not stop the others.
  backoffLimitPerIndex: 3
  podFailurePolicy:
    rules:
      # A pod that was evicted or preempted is replaced without using up a retry.
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
      # The shard has converted all but its bad inputs, which would only fail again.
      - action: FailIndex
        onExitCodes: {operator: In, values: [1]}
      # The command is wrong, so every other shard would fail too.
      - action: FailJob
        onExitCodes: {operator: In, values: [2]}
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: tensorprep
          args: [letterbox, /data/photos, /data/tensors/, --resume, --shard, "$(JOB_COMPLETION_INDEX)/64"]
          resources:
            # tensorprep takes its threads and its memory budget from these. For a GPU, add nvidia.com/gpu: 1.
            limits: {cpu: 8, memory: 8Gi}
          volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
