package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"
)

// currentVersions is what a project is offered by default. Lists are newest first.
func currentVersions() *container.ServerConfig {
	all := []string{
		"1.36.2-gke.1346000", "1.36.1-gke.1120000",
		"1.35.6-gke.1250000", "1.35.3-gke.1389000", "1.35.1-gke.1396002",
		"1.34.9-gke.1065000", "1.34.8-gke.1278000",
		"1.33.12-gke.1059000", "1.33.11-gke.1197000",
		"1.32.13-gke.1592000",
	}
	pick := func(indexes ...int) (versions []string) {
		for _, i := range indexes {
			versions = append(versions, all[i])
		}
		return versions
	}
	// preferred and valid are indexes of all.
	channel := func(name string, preferred int, valid ...int) *container.ReleaseChannelConfig {
		return &container.ReleaseChannelConfig{
			Channel: name, DefaultVersion: all[preferred], UpgradeTargetVersion: all[preferred], ValidVersions: pick(valid...),
		}
	}
	return &container.ServerConfig{
		DefaultClusterVersion: all[3],
		ValidMasterVersions:   all,
		ValidNodeVersions:     slices.Concat(all, []string{"1.31.14-gke.1967000"}),
		DefaultImageType:      "COS_CONTAINERD",
		ValidImageTypes:       []string{"COS_CONTAINERD", "UBUNTU_CONTAINERD", "WINDOWS_LTSC_CONTAINERD"},
		Channels: []*container.ReleaseChannelConfig{
			channel("RAPID", 1, 0, 1, 2, 5, 7),
			channel("REGULAR", 3, 1, 2, 3, 4, 5, 6, 7, 8),
			channel("STABLE", 6, 6, 8),
			channel("EXTENDED", 3, 2, 3, 4, 5, 6, 7, 8, 9),
		},
	}
}

// version is major, minor, patch and GKE's own patch number.
type version [4]int

func parseVersion(text string) (v version) {
	// What is missing stays zero.
	_, _ = fmt.Sscanf(text, "%d.%d.%d-gke.%d", &v[0], &v[1], &v[2], &v[3])
	return v
}

func minorOf(text string) int { return parseVersion(text)[1] }

func compareVersions(a, b string) int {
	x, y := parseVersion(a), parseVersion(b)
	return slices.Compare(x[:], y[:])
}

// resolveVersion returns the newest of valid that a version or alias stands for, or "".
func resolveVersion(alias string, valid []string) (newest string) {
	for _, v := range valid {
		matches := alias == "latest" || v == alias || strings.HasPrefix(v, alias+".") || strings.HasPrefix(v, alias+"-")
		if matches && compareVersions(v, newest) > 0 {
			newest = v
		}
	}
	return newest
}

func channelConfig(offer *container.ServerConfig, name string) *container.ReleaseChannelConfig {
	for _, channel := range offer.Channels {
		if channel.Channel == name {
			return channel
		}
	}
	return nil
}

// masterVersion resolves a control-plane version within a channel, or with channel "" among all.
func masterVersion(offer *container.ServerConfig, channel, alias string) (string, error) {
	preferred, valid := offer.DefaultClusterVersion, offer.ValidMasterVersions
	if config := channelConfig(offer, channel); config != nil {
		preferred, valid = config.DefaultVersion, config.ValidVersions
	}
	if alias == "" || alias == "-" {
		return preferred, nil
	}
	if resolved := resolveVersion(alias, valid); resolved != "" {
		return resolved, nil
	}
	return "", invalid("Master version %q is unsupported.", alias)
}

// defaultChannel is where GKE enrols a cluster that chose no channel: REGULAR,
// or with a version of its own the most mature channel that offers it.
func defaultChannel(offer *container.ServerConfig, alias string) string {
	order := []string{"STABLE", "REGULAR", "RAPID"}
	switch alias {
	case "", "-":
		order, alias = []string{"REGULAR"}, offer.DefaultClusterVersion
	case "latest":
		alias = resolveVersion(alias, offer.ValidMasterVersions)
	}
	for _, name := range order {
		if resolveVersion(alias, orZero(channelConfig(offer, name)).ValidVersions) != "" {
			return name
		}
	}
	return ""
}

// offeredChannel is the channel that limits the cluster's versions: one that the user chose.
func (c *cluster) offeredChannel() string {
	if !c.ChannelChosen {
		return ""
	}
	return orZero(c.Resource.ReleaseChannel).Channel
}

// upgradeMaster moves the control plane, by at most one minor version.
func (c *cluster) upgradeMaster(offer *container.ServerConfig, alias string) error {
	current := c.Resource.CurrentMasterVersion
	if alias == current {
		return nil
	}
	next, err := masterVersion(offer, c.offeredChannel(), alias)
	switch {
	case err != nil:
		return err
	case minorOf(next) > minorOf(current)+1:
		return invalid("Master cannot be upgraded to %q: cannot upgrade the master more than a minor version at a time.", next)
	case minorOf(next) < minorOf(current):
		return invalid("Master cannot be upgraded to %q: specified version is not newer than the current version %q.", next, current)
	}
	if minorOf(next) > minorOf(current) {
		if err := c.beginMinorUpgrade(next); err != nil {
			return err
		}
	}
	c.Resource.CurrentMasterVersion = next
	for _, pool := range c.Resource.NodePools {
		if c.autopilot() {
			pool.Version = next
		} else if err := checkSkew(pool.Version, next); err != nil {
			return err
		}
	}
	return nil
}

// nodeVersion resolves the version of a pool under a control plane.
func nodeVersion(offer *container.ServerConfig, master, alias string) (string, error) {
	if alias == "" || alias == "-" || alias == master {
		return master, nil
	}
	valid := append(slices.Clone(offer.ValidNodeVersions), master)
	usable := slices.DeleteFunc(slices.Clone(valid), func(v string) bool { return compareVersions(v, master) > 0 })
	resolved := cmp.Or(resolveVersion(alias, usable), resolveVersion(alias, valid))
	if resolved == "" {
		return "", invalid("Node version %q is unsupported.", alias)
	}
	return resolved, checkSkew(resolved, master)
}

func checkSkew(node, master string) error {
	// Kubernetes 1.28 widened how far nodes may lag.
	allowed := 2
	if minorOf(master) >= 28 {
		allowed = 3
	}
	switch {
	case compareVersions(node, master) > 0:
		return invalid("Desired node version %q cannot be greater than current master version %q.", node, master)
	case minorOf(master)-minorOf(node) > allowed:
		return invalid("Node version %q must not be more than %d minor versions behind master version %q.", node, allowed, master)
	}
	return nil
}
