apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: hindsight
spec:
  fleetName: hindsight
  # Keeps a tenth of the fleet ready, to cover the time that a new node takes to start.
  policy:
    type: Buffer
    buffer:
      bufferSize: 10%
      minReplicas: 4
      maxReplicas: 100
  sync:
    type: FixedInterval
    fixedInterval:
      seconds: 10
