package hazard

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"google.golang.org/api/container/v1"

	"slipway/internal/kube/workload"
)

// barePods finds the pods that no controller would start again.
func barePods(s *scene) []Hazard {
	var hazards []Hazard
	for _, pod := range s.leaving {
		if pod.Bare() {
			hazards = append(hazards, pod.obstacle(
				fmt.Sprintf("this pod has no controller, so nothing starts it again %s.", pod.nodeGoes()),
				"Run it from a Deployment or a Job, or delete it if it is no longer needed:"+
					kubectl("delete", "pod", pod.Name, "-n", pod.Namespace)))
		}
	}
	return hazards
}

// dataOnNodes finds emptyDir and hostPath volumes that seem to hold data.
func dataOnNodes(s *scene) []Hazard {
	var hazards []Hazard
	for _, pod := range s.leaving {
		for _, volume := range pod.Volumes {
			path, holdsData := dataPath(pod.Pod, volume)
			if !holdsData {
				continue
			}
			hazards = append(hazards, pod.hazard(
				fmt.Sprintf("what it keeps at %s is in the %s volume %q, which is lost %s.", path, volume.Type, volume.Name, pod.nodeGoes()),
				"Keep the data on a PersistentVolumeClaim, or copy it first. If it can be lost, annotate the pod "+
					"cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: "+volume.Name))
		}
	}
	return hazards
}

// localDisks finds persistent volumes that are part of a node, such as local SSDs.
func localDisks(s *scene) []Hazard {
	var hazards []Hazard
	for _, pod := range s.leaving {
		for _, disk := range s.disksOf(pod.Pod) {
			if !disk.OnNode() {
				continue
			}
			hazard := pod.obstacle(
				fmt.Sprintf("its volume %s is a disk of node %s, and the data is lost %s.", disk.Name, pod.Node, pod.nodeGoes()),
				"Copy or replicate the data first. Then delete the pod's claim, so that it can start on another node.")
			// Only a volume that names its node keeps the pod from starting elsewhere.
			hazard.StopsDrain = hazard.StopsDrain && disk.Placement != nil
			hazards = append(hazards, hazard)
		}
	}
	return hazards
}

// A volume is judged by the words in its name and paths. One word for scratch
// space, or for the node's own files, outweighs any word for data.
var (
	scratchWords = strings.Fields(`tmp temp cache caches cached scratch log logs run shm sock socket sockets config conf etc cert certs
		secret secrets token plugins bin build workspace proc sys dev istio envoy linkerd nginx kubelet docker containerd cni`)
	dataWords = strings.Fields(`data datadir database db pgdata storage store state uploads wal journal backup backups disks ssd
		postgres postgresql mysql mariadb mongo mongodb redis valkey etcd cassandra kafka zookeeper rabbitmq elasticsearch opensearch
		clickhouse cockroach influxdb prometheus minio sqlite couchdb neo4j mssql jenkins`)
)

// dataPath returns where a pod mounts a volume on its node that it seems to rely on.
func dataPath(pod *workload.Pod, volume workload.Volume) (path string, holdsData bool) {
	switch {
	case volume.Type != workload.EmptyDirVolume && volume.Type != workload.HostPathVolume:
		return "", false
	case volume.InMemory, volume.Disposable, pod.Disposable:
		return "", false
	case pod.Owner.Kind == "Job":
		// A Job that is interrupted starts over.
		return "", false
	}
	for _, path := range volume.WrittenAt {
		words := wordsIn(volume.Name + " " + volume.HostPath + " " + path)
		if containsAny(words, scratchWords) {
			continue
		}
		// Programs keep their state in /var/lib by convention.
		if containsAny(words, dataWords) || strings.HasPrefix(path, "/var/lib/") {
			return path, true
		}
	}
	return "", false
}

func wordsIn(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) })
}

func containsAny(words, among []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(among, word) })
}

// movesPodsWithoutDiskDriver reports whether disks have to be attached anew
// while the persistent disk CSI driver is off.
func (c Change) movesPodsWithoutDiskDriver() bool {
	if c.DiskDriver != nil {
		return c.movesPods() && !*c.DiskDriver
	}
	// A cluster that shows no add-on at all says nothing about this one.
	return c.movesPods() && c.Cluster.AddonsConfig != nil && !HasDiskDriver(c.Cluster)
}

// HasDiskDriver reports whether a cluster has the persistent disk CSI driver on.
func HasDiskDriver(cluster *container.Cluster) bool {
	addons := cluster.AddonsConfig
	return addons != nil && addons.GcePersistentDiskCsiDriverConfig != nil && addons.GcePersistentDiskCsiDriverConfig.Enabled
}

// disksWithoutDriver finds pods with in-tree persistent disks. Kubernetes hands
// those to the CSI driver, so without it they attach to no new node.
func disksWithoutDriver(s *scene) []Hazard {
	var hazards []Hazard
	for _, pod := range s.leaving {
		inline := slices.ContainsFunc(pod.Volumes, func(v workload.Volume) bool { return v.Type == workload.GCEDiskVolume })
		claimed := slices.ContainsFunc(s.disksOf(pod.Pod), func(d *workload.Disk) bool { return d.Type == workload.GCEDiskVolume })
		if inline || claimed {
			hazards = append(hazards, pod.hazard(
				"it has a gcePersistentDisk volume, which a new node cannot attach while the persistent disk CSI driver is off.",
				"Turn the driver on first, with enabled = true in addons_config.gce_persistent_disk_csi_driver_config."))
		}
	}
	return hazards
}
