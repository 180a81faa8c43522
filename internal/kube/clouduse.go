package kube

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
)

// CloudUse is what a cluster's objects use of Compute Engine.
type CloudUse struct {
	// SystemNamespaceUID is the UID of kube-system, by which load balancers name their cluster.
	SystemNamespaceUID string
	// LoadBalancerUIDs are those of the Services of type LoadBalancer.
	LoadBalancerUIDs []string
	// Disks are the names of the persistent volumes' disks, or paths that end in them.
	Disks []string
}

// CloudUse reads the cluster's namespaces, Services and persistent volumes.
func (c *Client) CloudUse(ctx context.Context) (*CloudUse, error) {
	use := new(CloudUse)
	core := func(resource string) Query { return Query{Resource: Resource{Version: "v1", Resource: resource}} }
	err := errors.Join(
		Each(ctx, c, core("namespaces"), use.addNamespace),
		Each(ctx, c, core("services"), use.addService),
		Each(ctx, c, core("persistentvolumes"), use.addVolume),
	)
	if err != nil {
		return nil, err
	}
	if use.SystemNamespaceUID == "" {
		return nil, errors.New("the cluster did not give the UID of kube-system")
	}
	return use, nil
}

func (u *CloudUse) addNamespace(namespace *corev1.Namespace) {
	if namespace.Name == "kube-system" {
		u.SystemNamespaceUID = string(namespace.UID)
	}
}

func (u *CloudUse) addService(service *corev1.Service) {
	if service.Spec.Type == corev1.ServiceTypeLoadBalancer {
		u.LoadBalancerUIDs = append(u.LoadBalancerUIDs, string(service.UID))
	}
}

func (u *CloudUse) addVolume(volume *corev1.PersistentVolume) {
	switch source := volume.Spec.PersistentVolumeSource; {
	case source.CSI != nil && source.CSI.Driver == "pd.csi.storage.gke.io":
		u.Disks = append(u.Disks, source.CSI.VolumeHandle)
	case source.GCEPersistentDisk != nil:
		u.Disks = append(u.Disks, source.GCEPersistentDisk.PDName)
	}
}
