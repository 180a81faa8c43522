package kcc

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"slipway/internal/check"
	"slipway/internal/spec"
)

// defaultMasterCIDR is sent for a standard instance only, as gcloud does.
const defaultMasterCIDR = "172.16.0.128/28"

// Settings are the flags of `create`. What is not given is empty.
type Settings struct {
	FullManagement, UsePrivateEndpoint    bool
	Network, Subnet                       string
	MasterCIDR, ClusterCIDR, ServicesCIDR string
	ClusterRange, ServicesRange           string
	ManBlock                              string
	ManBlocks                             []string
}

// Validate reports every mistake that shows in the flags alone.
func (s Settings) Validate() error {
	var problems []error
	if s.Subnet != "" && s.Network == "" {
		problems = append(problems, errors.New("--subnet needs --network"))
	}
	if s.ManBlock != "" && len(s.ManBlocks) > 0 {
		problems = append(problems, errors.New("give --man-blocks or --man-block, not both"))
	}
	for _, block := range s.request().management().authorized() {
		if _, err := netip.ParsePrefix(block); err != nil {
			problems = append(problems, fmt.Errorf("the authorized network %q is not a CIDR range, such as 203.0.113.0/24", block))
		}
	}
	return errors.Join(problems...)
}

// Notes tells of flags that may not do what the user expects.
func (s Settings) Notes() []string {
	var notes []string
	if s.FullManagement && s.MasterCIDR != "" {
		notes = append(notes, "--master-ipv4-cidr-block is a setting of standard instances. "+
			"It is sent, as gcloud sends it, but --full-management needs none and may ignore it.")
	}
	if s.ManBlock != "" {
		notes = append(notes, "--man-block is deprecated; use --man-blocks.")
	}
	return notes
}

// request returns the body that gcloud sends for the same flags.
func (s Settings) request() *Instance {
	m := &management{
		Network: s.Network, Subnet: s.Subnet,
		MasterCIDR: s.MasterCIDR, ClusterCIDR: s.ClusterCIDR, ServicesCIDR: s.ServicesCIDR,
		ClusterRange: s.ClusterRange, ServicesRange: s.ServicesRange,
		ManBlock: s.ManBlock,
	}
	for _, block := range s.ManBlocks {
		m.AuthorizedNetworks.Blocks = append(m.AuthorizedNetworks.Blocks, cidrBlock{block})
	}
	instance := &Instance{UsePrivateEndpoint: s.UsePrivateEndpoint}
	instance.Bundles.ConfigController.Enabled = true
	if s.FullManagement {
		instance.Management.Full = m
	} else {
		m.MasterCIDR = cmp.Or(m.MasterCIDR, defaultMasterCIDR)
		instance.Management.Standard = m
	}
	return instance
}

// Spec returns what the checks need to know.
func (s Settings) Spec(id ID, access *spec.Access) check.ControllerSpec {
	m := s.request().management()
	return check.ControllerSpec{
		Access: access, Project: id.Project, Location: id.Location, Name: id.Name,
		FullManagement: s.FullManagement, Network: m.Network, Subnet: m.Subnet,
		MasterCIDR: m.MasterCIDR, ClusterCIDR: m.ClusterCIDR, ServicesCIDR: m.ServicesCIDR,
		ClusterRange: m.ClusterRange, ServicesRange: m.ServicesRange,
	}
}

// management returns the settings of whichever mode the instance has, or nil.
func (i *Instance) management() *management {
	return cmp.Or(i.Management.Full, i.Management.Standard)
}

// authorized returns the networks that may reach the control plane, in order.
func (m *management) authorized() []string {
	var blocks []string
	for _, block := range m.AuthorizedNetworks.Blocks {
		blocks = append(blocks, block.CIDR)
	}
	if len(blocks) == 0 {
		return []string{cmp.Or(m.ManBlock, "0.0.0.0/0")}
	}
	slices.Sort(blocks)
	return slices.Compact(blocks)
}

// ConflictError means that the name is taken by an instance with other settings.
type ConflictError struct {
	Name string
	// Changes are named after the flags. From is the existing instance's.
	Changes []spec.Change
}

func (e *ConflictError) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "instance %s already exists with other settings, and was left as it is:", e.Name)
	for _, change := range e.Changes {
		fmt.Fprintf(&b, "\n  %s: it has %s, and you asked for %s", change.Argument, change.From, change.To)
	}
	return b.String()
}

// conflict returns a *ConflictError if have is not what the settings ask for.
// What is left for Google to choose is not compared, and nothing is if the reply
// has no settings. Within them, Google leaves out what is at its default.
func (s Settings) conflict(id ID, have *Instance) error {
	want := s.request()
	wanted, live := want.management(), have.management()
	if live == nil {
		return nil
	}
	var changes []spec.Change
	compare := func(flag, have, want string) {
		if have != want {
			changes = append(changes, spec.Change{Argument: flag, From: cmp.Or(have, "none"), To: cmp.Or(want, "none")})
		}
	}
	// A size such as "/20" is met by any range of that size.
	compareRange := func(flag, have, want string) {
		hasWantedSize := strings.HasPrefix(want, "/") && strings.HasSuffix(have, want)
		if want != "" && !hasWantedSize {
			compare(flag, have, want)
		}
	}
	compare("--full-management", strconv.FormatBool(have.Management.Full != nil), strconv.FormatBool(s.FullManagement))
	compare("--use-private-endpoint", strconv.FormatBool(have.UsePrivateEndpoint), strconv.FormatBool(s.UsePrivateEndpoint))
	network := path.Base(cmp.Or(live.Network, "default"))
	compare("--network", network, path.Base(cmp.Or(wanted.Network, "default")))
	if wanted.Subnet != "" {
		// The subnet that is used when none is named has its network's name.
		compare("--subnet", path.Base(cmp.Or(live.Subnet, network)), path.Base(wanted.Subnet))
	}
	if live.MasterCIDR != "" {
		compareRange("--master-ipv4-cidr-block", live.MasterCIDR, wanted.MasterCIDR)
	}
	compareRange("--cluster-ipv4-cidr-block", cmp.Or(live.ClusterCIDR, "/20"), wanted.ClusterCIDR)
	compareRange("--services-ipv4-cidr-block", cmp.Or(live.ServicesCIDR, "/24"), wanted.ServicesCIDR)
	compare("--cluster-named-range", live.ClusterRange, wanted.ClusterRange)
	compare("--services-named-range", live.ServicesRange, wanted.ServicesRange)
	compare("--man-blocks", strings.Join(live.authorized(), ","), strings.Join(wanted.authorized(), ","))
	if changes == nil {
		return nil
	}
	return &ConflictError{Name: id.Name, Changes: changes}
}
