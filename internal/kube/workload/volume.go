package workload

import (
	"cmp"
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"slipway/internal/kube"
)

// VolumeType is the name of a volume's source in a pod's or a persistent
// volume's spec.
type VolumeType string

// The types of volume that are told apart.
const (
	EmptyDirVolume VolumeType = "emptyDir"
	HostPathVolume VolumeType = "hostPath"
	LocalVolume    VolumeType = "local"
	ClaimVolume    VolumeType = "persistentVolumeClaim"
	GCEDiskVolume  VolumeType = "gcePersistentDisk"

	GitRepoVolume   VolumeType = "gitRepo"
	GlusterVolume   VolumeType = "glusterfs"
	CephVolume      VolumeType = "cephfs"
	RBDVolume       VolumeType = "rbd"
	FlockerVolume   VolumeType = "flocker"
	QuobyteVolume   VolumeType = "quobyte"
	StorageOSVolume VolumeType = "storageos"
)

// Volume is a volume of a pod.
type Volume struct {
	Name string
	Type VolumeType
	// Claim names the claim of a ClaimVolume, in the pod's namespace.
	Claim string
	// HostPath is the path on the node of a HostPathVolume.
	HostPath string
	// InMemory is true for an emptyDir that is not on disk.
	InMemory bool
	// WrittenAt lists the paths at which containers mount it for writing.
	WrittenAt []string
	// Disposable is true if the pod tells the autoscaler that it may be lost.
	Disposable bool
}

// Disk is a persistent volume that is bound to a claim.
type Disk struct {
	Name string
	// Type is "" for a CSI volume.
	Type VolumeType
	// Placement selects the nodes that can attach it. It is nil if all can.
	Placement *Placement
}

// OnNode reports whether the disk's content is on one node, and goes with it.
func (d *Disk) OnNode() bool { return d.Type == LocalVolume || d.Type == HostPathVolume }

// present stands for a JSON object whose content does not matter.
type present *struct{}

// volumeObject is a pod's volume or the spec of a persistent volume. The two
// name their sources alike.
type volumeObject struct {
	Name     string `json:"name"`
	EmptyDir *struct {
		Medium corev1.StorageMedium `json:"medium"`
	} `json:"emptyDir"`
	HostPath *struct {
		Path string `json:"path"`
	} `json:"hostPath"`
	Claim *struct {
		Name string `json:"claimName"`
	} `json:"persistentVolumeClaim"`
	Local     present `json:"local"`
	GCEDisk   present `json:"gcePersistentDisk"`
	GitRepo   present `json:"gitRepo"`
	Gluster   present `json:"glusterfs"`
	Ceph      present `json:"cephfs"`
	RBD       present `json:"rbd"`
	Flocker   present `json:"flocker"`
	Quobyte   present `json:"quobyte"`
	StorageOS present `json:"storageos"`

	// Only a persistent volume has this.
	NodeAffinity struct {
		Required *corev1.NodeSelector `json:"required"`
	} `json:"nodeAffinity"`
}

// volumeType returns "" for a source that is not told apart.
func (o *volumeObject) volumeType() VolumeType {
	for _, source := range []struct {
		volumeType VolumeType
		isSet      bool
	}{
		{EmptyDirVolume, o.EmptyDir != nil}, {HostPathVolume, o.HostPath != nil}, {ClaimVolume, o.Claim != nil},
		{LocalVolume, o.Local != nil}, {GCEDiskVolume, o.GCEDisk != nil}, {GitRepoVolume, o.GitRepo != nil},
		{GlusterVolume, o.Gluster != nil}, {CephVolume, o.Ceph != nil}, {RBDVolume, o.RBD != nil},
		{FlockerVolume, o.Flocker != nil}, {QuobyteVolume, o.Quobyte != nil}, {StorageOSVolume, o.StorageOS != nil},
	} {
		if source.isSet {
			return source.volumeType
		}
	}
	return ""
}

// volume returns a pod's volume, and whether it is of a type that is kept.
func (o *volumeObject) volume() (Volume, bool) {
	volume := Volume{Name: o.Name, Type: o.volumeType()}
	switch volume.Type {
	case EmptyDirVolume:
		volume.InMemory = o.EmptyDir.Medium != corev1.StorageMediumDefault
	case HostPathVolume:
		volume.HostPath = o.HostPath.Path
	case ClaimVolume:
		volume.Claim = o.Claim.Name
	}
	return volume, volume.Type != ""
}

type diskObject struct {
	Metadata struct {
		Name   string            `json:"name"`
		Labels map[string]string `json:"labels"`
	} `json:"metadata"`
	Spec volumeObject `json:"spec"`
}

func (o *diskObject) disk() *Disk {
	disk := &Disk{Name: o.Metadata.Name, Type: o.Spec.volumeType()}
	if affinity := cmp.Or(o.Spec.NodeAffinity.Required, o.zonesFromLabel()); affinity != nil {
		disk.Placement = NewPlacement(nil, affinity, nil)
	}
	return disk
}

// zonesFromLabel reads the label by which the scheduler places a volume that
// has no affinity. A regional disk has two zones there, joined by "__".
func (o *diskObject) zonesFromLabel() *corev1.NodeSelector {
	zones := cmp.Or(o.Metadata.Labels[corev1.LabelTopologyZone], o.Metadata.Labels[corev1.LabelFailureDomainBetaZone])
	if zones == "" {
		return nil
	}
	inZones := corev1.NodeSelectorRequirement{
		Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: strings.Split(zones, "__"),
	}
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{inZones}}}}
}

type claimObject struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		VolumeName string `json:"volumeName"`
	} `json:"spec"`
}

// listDisks returns the persistent volume of each claim that has one.
func listDisks(ctx context.Context, client *kube.Client) (map[Name]*Disk, error) {
	disks, err := listAll[diskObject](ctx, client, kube.Resource{Version: "v1", Resource: "persistentvolumes"})
	if err != nil {
		return nil, err
	}
	claims, err := listAll[claimObject](ctx, client, kube.Resource{Version: "v1", Resource: "persistentvolumeclaims"})
	if err != nil {
		return nil, err
	}
	byName := map[string]*Disk{}
	shared := placements{}
	for _, object := range disks {
		disk := object.disk()
		disk.Placement = shared.get(disk.Placement)
		byName[disk.Name] = disk
	}
	byClaim := map[Name]*Disk{}
	for _, claim := range claims {
		if disk := byName[claim.Spec.VolumeName]; disk != nil {
			byClaim[claim.Metadata.name()] = disk
		}
	}
	return byClaim, nil
}
