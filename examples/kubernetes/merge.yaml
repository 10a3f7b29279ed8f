# Joins the shards' manifests, once the Job of job.yaml has ended.
apiVersion: batch/v1
kind: Job
metadata:
  name: tensorprep-merge
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: merge
          image: tensorprep
          args: [merge, --shards, "64", /data/tensors]
          volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
