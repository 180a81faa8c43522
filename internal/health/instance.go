package health

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/owner"
)

// Instance tells a cluster or pool from an earlier or later one of the same
// name. It is the ID in --replace ADDRESS@ID, and is "" if GKE gave nothing to
// tell them by.
//
// Any reply may leave a field out, so an Instance has two halves, each the
// digest of one identifying fact. Compare with Same and Differs, which pass
// over a half that either side lacks.
type Instance string

const (
	halfSize = 5
	// unknownHalf stands for a fact that was not given. No digest has a zero in it.
	unknownHalf = "00000"
)

// NewInstance returns the instance that two facts identify. Either may be "".
func NewInstance(first, second string) Instance {
	if first == "" && second == "" {
		return ""
	}
	return Instance(half(first) + half(second))
}

func half(fact string) string {
	if fact == "" {
		return unknownHalf
	}
	return owner.Digest(halfSize, fact)
}

// ParseInstance reads the ID in ADDRESS@ID.
func ParseInstance(id string) (Instance, error) {
	if !regexp.MustCompile(`^([a-z2-7]{10}|[a-z2-7]{5}00000|00000[a-z2-7]{5})$`).MatchString(id) {
		return "", fmt.Errorf("%q is not an instance's ID, which is ten letters and digits as slipway prints them", id)
	}
	return Instance(id), nil
}

// Same reports whether both are known to be one instance.
func (i Instance) Same(other Instance) bool {
	equal, unequal := i.compareHalves(other)
	return equal > 0 && unequal == 0
}

// Differs reports whether they are known to be two instances.
func (i Instance) Differs(other Instance) bool {
	_, unequal := i.compareHalves(other)
	return unequal > 0
}

// Dated reports whether the instance includes its create: a cluster's time, or a pool's operation.
func (i Instance) Dated() bool { return i != "" && !strings.HasSuffix(string(i), unknownHalf) }

func (i Instance) compareHalves(other Instance) (equal, unequal int) {
	if len(i) != 2*halfSize || len(other) != 2*halfSize {
		return 0, 0
	}
	for start := 0; start < len(i); start += halfSize {
		mine, theirs := i[start:start+halfSize], other[start:start+halfSize]
		switch {
		case mine == unknownHalf || theirs == unknownHalf:
		case mine == theirs:
			equal++
		default:
			unequal++
		}
	}
	return equal, unequal
}

// ClusterInstance returns the instance of a cluster, which may be nil.
func ClusterInstance(cluster *container.Cluster) Instance {
	if cluster == nil {
		return ""
	}
	return NewInstance(cluster.Id, cluster.CreateTime)
}

// poolInstance identifies a pool, to which GKE gives no id, by the names of its
// instance groups and by the operation that created it. create may be nil.
func poolInstance(pool *container.NodePool, create *container.Operation) Instance {
	var groups []string
	for _, group := range gcp.GroupsOf(pool) {
		groups = append(groups, group.Zone+"/"+group.Name)
	}
	slices.Sort(groups)
	operation := ""
	if create != nil {
		operation = create.Name
	}
	return NewInstance(strings.Join(groups, " "), operation)
}
