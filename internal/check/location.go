package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/spec"
)

// This file holds the rules about regions and zones.

var locationForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[a-z]+-[a-z]+[0-9]+(-[a-z][a-z0-9]*)?$`)
})

func isRegion(name string) bool { return !spec.IsZone(name) && locationForm().MatchString(name) }

// nearestLocation returns the region or zone that a mistyped one stands for, or "".
func nearestLocation(typed string, regions []string) string {
	typed = strings.ToLower(strings.TrimSpace(typed))
	if n := len(typed); n > 2 && typed[n-1] >= 'a' && typed[n-1] <= 'f' && strings.ContainsAny(typed[n-2:n-1], "-_0123456789") {
		if region := text.Nearest(strings.TrimRight(typed[:n-1], "-_"), regions); region != "" {
			return region + "-" + typed[n-1:]
		}
	}
	return text.Nearest(typed, regions)
}

// misplaced reports a location that does not exist.
func (s *subject) misplaced(severity Severity, argument, problem, nearest string) {
	fix := "Use one of those that this lists:" + gcloud("compute", "zones", "list")
	if nearest != "" {
		problem += fmt.Sprintf(" Did you mean %q?", nearest)
		if argument == "location" {
			fix = "Correct it:" + s.setText(argument, nearest)
		}
	}
	s.report(severity, cause.LocationUnknown, argument, problem, fix)
}

func checkLocation(c *cluster) {
	location := c.id.Location
	void := func() { c.local = c.local.Without("the location does not exist") }
	if location != "" && !locationForm().MatchString(location) {
		c.misplaced(Error, "location", fmt.Sprintf("%q is not a region or a zone.", location), nearestLocation(location, facts.KnownRegions()))
		void()
		return
	}
	region := c.local.Region(c.id.Project, c.region())
	if !c.creating {
		return
	}
	switch {
	case region.Absent:
		regions := c.cloud.Regions(c.id.Project).Value
		if len(regions) == 0 {
			regions = slices.DeleteFunc(facts.KnownRegions(), func(name string) bool { return name == c.region() })
		}
		if !slices.Contains(regions, c.region()) {
			c.misplaced(Error, "location", fmt.Sprintf("Project %s has no region %q.", c.id.Project, c.region()), nearestLocation(location, regions))
			void()
		}
	case read(&c.subject, region, cause.LocationUnknown):
		if zones := region.Value.Zones; spec.IsZone(location) && lacksZone(zones, location) {
			c.misplaced(Error, "location", noSuchZone(location, zones), text.Nearest(location, zones))
			void()
		}
	case region.Failed() && location != "" && !slices.Contains(facts.KnownRegions(), c.region()):
		c.misplaced(Warning, "location", fmt.Sprintf("%q is not a region that slipway knows of.", c.region()), nearestLocation(location, facts.KnownRegions()))
	}
	if letter := strings.TrimPrefix(location, c.region()+"-"); !region.Absent && len(region.Value.Zones) == 0 && len(letter) == 1 && letter > "f" {
		c.misplaced(Warning, "location", fmt.Sprintf("%q does not look like a zone, whose letter is from a to f.", location), "")
	}
	checkZones(c, &c.subject, c.api.Locations)
}

// lacksZone reports whether a region's zones prove that one does not exist.
// Special zones, whose names are longer, may be unlisted.
func lacksZone(zones []string, zone string) bool {
	return len(zones) > 0 && len(zone) == len(spec.Region(zone))+2 && !slices.Contains(zones, zone)
}

func noSuchZone(zone string, zones []string) string {
	return fmt.Sprintf("There is no zone %q: %s has %s.", zone, spec.Region(zone), some(slices.Sorted(slices.Values(zones))))
}

func checkPoolZones(p *pool) {
	if p.want.Kind != spec.Default {
		checkZones(p.cluster, &p.subject, p.api.Locations)
	}
}

func checkZones(c *cluster, s *subject, zones []string) {
	const argument = "node_locations"
	if !s.touches(argument) {
		return
	}
	served := c.local.Region(c.id.Project, c.region()).Value.Zones
	for _, zone := range zones {
		switch {
		case zone == c.id.Location && (spec.IsZone(zone) || !locationForm().MatchString(zone)):
		case !spec.IsZone(zone) || !locationForm().MatchString(zone):
			s.misplaced(Error, argument, fmt.Sprintf("%q in node_locations is not a zone.", zone), cmp.Or(text.Nearest(zone, served), nearestZone(zone)))
		case isRegion(c.region()) && spec.Region(zone) != c.region():
			s.fail(cause.FieldInvalid, argument, fmt.Sprintf("Zone %s is not in the cluster's region, %s.", zone, c.region()),
				"Use zones that this lists:"+gcloud("compute", "zones", "list", "--filter=region:"+c.region()))
		case lacksZone(served, zone):
			s.misplaced(Error, argument, noSuchZone(zone, served), "")
		}
	}
}

func nearestZone(typed string) string {
	if nearest := nearestLocation(typed, facts.KnownRegions()); spec.IsZone(nearest) {
		return nearest
	}
	return ""
}
