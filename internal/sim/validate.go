package sim

import (
	"cmp"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/api/container/v1"
)

const nameSyntax = `(?:[a-z](?:[-a-z0-9]{0,38}[a-z0-9])?)`

func lazyPattern(syntax string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^" + syntax + "$") })
}

var (
	namePattern       = lazyPattern(nameSyntax)
	labelKeyPattern   = lazyPattern(`[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}`)
	labelValuePattern = lazyPattern(`[\p{Ll}\p{Lo}\p{N}_-]{0,63}`)
	// Kubernetes' own rules, for node labels and taints.
	nodeKeyPattern   = lazyPattern(`(?:[a-z0-9](?:[-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?`)
	nodeValuePattern = lazyPattern(`(?:[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?)?`)
)

// checkName checks the name of a kind of resource: "cluster" or "node_pool".
func checkName(kind, name string) error {
	if !namePattern().MatchString(name) {
		return invalid("Invalid value for field \"%s.name\": %q. Must be a match of regex '%s' (only alphanumerics and '-' allowed, "+
			"must start with a letter and end with an alphanumeric, and must be no longer than 40 characters).", kind, name, nameSyntax)
	}
	return nil
}

func checkResourceLabels(labels map[string]string) error {
	if len(labels) > 64 {
		return invalid("Invalid field 'resource_labels': at most 64 labels are allowed, got %d.", len(labels))
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if !labelKeyPattern().MatchString(key) {
			return invalid("Invalid field 'resource_labels.key': %q. It must only contain lowercase letters, numeric characters, "+
				"underscores and dashes, start with a letter, and be at most 63 characters long.", key)
		}
		if !labelValuePattern().MatchString(labels[key]) {
			return invalid("Invalid field 'resource_labels.value': %q. It must only contain lowercase letters, numeric characters, "+
				"underscores and dashes, and be at most 63 characters long.", labels[key])
		}
	}
	return nil
}

// checkObservability refuses a request that mixes the older and newer ways to set logging and monitoring.
func checkObservability(request document) error {
	older := request.has("loggingService") || request.has("monitoringService")
	newer := request.has("loggingConfig.componentConfig") || request.has("monitoringConfig.componentConfig")
	if older && newer {
		return invalid("Cannot specify logging_config or monitoring_config together with logging_service or monitoring_service.")
	}
	return nil
}

// checkNew holds the rules for settings that only a create can make.
func (c *cluster) checkNew() error {
	r := c.Resource
	ip := r.ControlPlaneEndpointsConfig.IpEndpointsConfig
	master := r.PrivateClusterConfig.MasterIpv4CidrBlock
	block, err := netip.ParsePrefix(master)
	isSlash28 := err == nil && block.Bits() == 28 && block == block.Masked()
	switch {
	case c.autopilot() && isZone(c.Location):
		return invalid("Autopilot clusters must be regional clusters.")
	case c.autopilot() && !vpcNative(r):
		return invalid("Autopilot clusters must be VPC-native.")
	case r.NetworkConfig.DefaultEnablePrivateNodes && !vpcNative(r):
		return invalid("Alias IP addresses are required for private cluster, " +
			"please make sure you enable alias IPs when creating a cluster.")
	case master != "" && !isSlash28:
		return invalid("The given master_ipv4_cidr %s is not a valid /28 range.", master)
	case master != "" && ip.PrivateEndpointSubnetwork != "":
		return invalid("When masterIpv4Cidr is set, privateEndpointSubnetwork must be unset.")
	case r.DefaultMaxPodsConstraint != nil && !vpcNative(r):
		return invalid("Max pods constraint can only be set on clusters that use IP aliases.")
	}
	return nil
}

// check holds the rules that a cluster meets after a create and after each update.
func (c *cluster) check() error {
	r := c.Resource
	ip := orZero(orZero(r.ControlPlaneEndpointsConfig).IpEndpointsConfig)
	authorized := orZero(ip.AuthorizedNetworksConfig)
	auth := orZero(r.MasterAuth)
	workloadPool := orZero(r.WorkloadIdentityConfig).WorkloadPool
	switch {
	case workloadPool != "" && workloadPool != workloadPoolOf(c.Project):
		return invalid("Currently, the only supported identity namespace is %q.", workloadPoolOf(c.Project))
	case (auth.Username != "" || auth.Password != "") && minorOf(r.CurrentMasterVersion) >= 19:
		return invalid("Basic authentication was removed for GKE cluster versions >= 1.19. " +
			"The cluster cannot be created with basic authentication enabled.")
	case orZero(r.NetworkPolicy).Enabled && c.autopilot():
		return invalid("Network policy is not allowed on GKE Autopilot clusters.")
	case orZero(r.NetworkPolicy).Enabled && orZero(r.NetworkConfig).DatapathProvider == "ADVANCED_DATAPATH":
		return invalid("Enabling NetworkPolicy for clusters with DatapathProvider=ADVANCED_DATAPATH is not allowed.")
	case len(authorized.CidrBlocks) > 0 && !authorized.Enabled:
		return invalid("Master authorized networks must be enabled in order to specify CIDR blocks.")
	case isZone(c.Location) && !slices.Contains(r.Locations, c.Location):
		return invalid("Cluster.locations must contain the cluster's primary zone %q.", c.Location)
	case strings.Contains(orZero(r.DatabaseEncryption).State, "ENCRYPT") && r.DatabaseEncryption.KeyName == "":
		return invalid("DatabaseEncryption.key_name must be specified when the state is %s.", r.DatabaseEncryption.State)
	}
	for _, block := range authorized.CidrBlocks {
		prefix, err := netip.ParsePrefix(block.CidrBlock)
		if err != nil {
			return invalid("Invalid master authorized networks: %q is not a valid CIDR range.", block.CidrBlock)
		}
		if ip.Enabled && !ip.EnablePublicEndpoint && !isReserved(prefix) {
			return invalid("Invalid master authorized networks: network %q is not a reserved network, "+
				"which is required for private endpoints.", block.CidrBlock)
		}
	}
	return cmp.Or(checkResourceLabels(r.ResourceLabels), c.checkZones(r.Locations),
		checkMaintenance(orZero(orZero(r.MaintenancePolicy).Window)))
}

// workloadPoolOf spells a project's workload pool; example.com:app has app.example.com's.
func workloadPoolOf(project string) string {
	if domain, name, ok := strings.Cut(project, ":"); ok {
		project = name + "." + domain
	}
	return project + ".svc.id.goog"
}

// isReserved reports whether a range lies outside the public internet.
func isReserved(prefix netip.Prefix) bool {
	return slices.ContainsFunc([]string{
		"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24",
		"198.51.100.0/24", "203.0.113.0/24", "192.88.99.0/24", "198.18.0.0/15", "240.0.0.0/4",
	}, func(text string) bool {
		reserved := netip.MustParsePrefix(text)
		return reserved.Contains(prefix.Addr()) && reserved.Bits() <= prefix.Bits()
	})
}

func (c *cluster) checkZones(zones []string) error {
	for i, zone := range zones {
		switch {
		case !isZone(zone):
			return invalid("Specified location %q is not a valid zone.", zone)
		case regionOf(zone) != regionOf(c.Location):
			return invalid("Specified location %q is not a valid zone in the cluster's region %q.", zone, regionOf(c.Location))
		case slices.Contains(zones[:i], zone):
			return invalid("Location %q is specified more than once.", zone)
		}
	}
	return nil
}

func checkMaintenance(window *container.MaintenanceWindow) error {
	if daily := window.DailyMaintenanceWindow; daily != nil {
		if window.RecurringWindow != nil {
			return invalid("Only one of daily_maintenance_window and recurring_window can be set.")
		}
		if _, err := time.Parse("15:04", daily.StartTime); err != nil {
			return invalid("Maintenance window start time %q must be in the format HH:mm.", daily.StartTime)
		}
	}
	if window.RecurringWindow == nil {
		return nil
	}
	// The schema has checked that these are times, if they are there.
	start, _ := time.Parse(time.RFC3339, orZero(window.RecurringWindow.Window).StartTime)
	end, _ := time.Parse(time.RFC3339, orZero(window.RecurringWindow.Window).EndTime)
	if !end.After(start) {
		return invalid("The maintenance window's end time must be after its start time.")
	}
	// Only weekly rules are counted: any 92 days hold each weekday at least 13 times.
	short := end.Sub(start) < 4*time.Hour
	if days, ok := strings.CutPrefix(window.RecurringWindow.Recurrence, "FREQ=WEEKLY;BYDAY="); ok {
		short = short || 13*time.Duration(strings.Count(days, ",")+1)*end.Sub(start) < 48*time.Hour
	}
	if short {
		return invalid("Error validating maintenance policy: " +
			"maintenance policy would go longer than 92d without 48h maintenance availability of >= 4h contiguous duration.")
	}
	return nil
}
