package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slipway/internal/base/lazy"
	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/spec"
)

// This file holds the rules about regions and zones.

var (
	locationForm = lazy.Regexp(`^[a-z]+-[a-z]+[0-9]+(-[a-z][a-z0-9]*)?$`)
	// looseZoneForm splits a zone as people mistype it, such as us-east-1b, into its region and its letter.
	looseZoneForm = lazy.Regexp(`^(.*[0-9]|.+[-_])([a-f])$`)
)

func isRegion(name string) bool { return !spec.IsZone(name) && locationForm().MatchString(name) }

func isZone(name string) bool { return spec.IsZone(name) && locationForm().MatchString(name) }

// nearestLocation returns the region or zone that a mistyped one stands for, or "".
func nearestLocation(typed string, regions []string) string {
	typed = strings.ToLower(strings.TrimSpace(typed))
	if parts := looseZoneForm().FindStringSubmatch(typed); parts != nil {
		if region := text.Nearest(strings.TrimRight(parts[1], "-_"), regions); region != "" {
			return region + "-" + parts[2]
		}
	}
	return text.Nearest(typed, regions)
}

// reportLocation reports a location that does not exist. nearest is the one that it stands for, or "".
func (s *subject) reportLocation(severity Severity, argument, problem, nearest string) {
	fix := "Use one of those that this lists:" + gcloud("compute zones list")
	if nearest != "" {
		problem += fmt.Sprintf(" Did you mean %q?", nearest)
	}
	if nearest != "" && argument == "location" {
		fix = "Correct it:" + s.setText(argument, nearest)
	}
	s.report(severity, cause.LocationUnknown, argument, problem, fix)
}

// forgetLocation keeps later rules from asking about a location that does not exist.
func (c *cluster) forgetLocation() { c.local = c.local.Without("the location does not exist") }

// rejectLocation reports that the cluster's location does not exist.
func (c *cluster) rejectLocation(problem, nearest string) {
	c.reportLocation(Error, "location", problem, nearest)
	c.forgetLocation()
}

func checkLocation(c *cluster) {
	location := c.id.Location
	if location != "" && !locationForm().MatchString(location) {
		c.rejectLocation(fmt.Sprintf("%q is not a region or a zone.", location), nearestLocation(location, facts.KnownRegions()))
		return
	}
	region := c.regionFact() // Later rules need it too, so its read starts now.
	if !c.creating {
		return
	}
	c.noteFailure(region, cause.LocationUnknown)
	switch zones := region.Value.Zones; {
	case region.Absent:
		c.reportAbsentRegion()
	case spec.IsZone(location) && lacksZone(zones, location):
		c.rejectLocation(noSuchZone(location, zones), text.Nearest(location, zones))
	case len(zones) == 0 && location != "":
		c.checkLocationUnread(region.Failed())
	}
	c.checkZones(&c.subject, c.api.Locations)
}

func (c *cluster) reportAbsentRegion() {
	regions := c.cloud.Regions(c.id.Project).Value
	if slices.Contains(regions, c.region()) {
		return
	}
	if len(regions) == 0 {
		regions = slices.DeleteFunc(facts.KnownRegions(), func(name string) bool { return name == c.region() })
	}
	c.rejectLocation(fmt.Sprintf("Project %s has no region %q.", c.id.Project, c.region()), nearestLocation(c.id.Location, regions))
}

// checkLocationUnread goes by the name alone, since Google did not list the region's zones.
func (c *cluster) checkLocationUnread(regionUnread bool) {
	location := c.id.Location
	if regionUnread && !slices.Contains(facts.KnownRegions(), c.region()) {
		c.reportLocation(Warning, "location",
			fmt.Sprintf("%q is not a region that slipway knows of.", c.region()), nearestLocation(location, facts.KnownRegions()))
	}
	if letter := strings.TrimPrefix(location, c.region()+"-"); len(letter) == 1 && letter > "f" {
		c.reportLocation(Warning, "location", fmt.Sprintf("%q does not look like a zone, whose letter is from a to f.", location), "")
	}
}

// lacksZone reports whether a region's zones prove that one does not exist.
// Special zones, whose names end in more than one letter, may be unlisted.
func lacksZone(zones []string, zone string) bool {
	ordinary := len(zone) == len(spec.Region(zone))+len("-a")
	return ordinary && len(zones) > 0 && !slices.Contains(zones, zone)
}

func noSuchZone(zone string, zones []string) string {
	return fmt.Sprintf("There is no zone %q: %s has %s.", zone, spec.Region(zone), text.List(slices.Sorted(slices.Values(zones))))
}

func checkPoolZones(p *pool) {
	if p.want.Kind != spec.Default {
		p.cluster.checkZones(&p.subject, p.api.Locations)
	}
}

// checkZones checks the node_locations of s, which is the cluster or one of its pools.
func (c *cluster) checkZones(s *subject, zones []string) {
	const argument = "node_locations"
	if !s.sends(argument) {
		return
	}
	existing := c.regionFact().Value.Zones
	for _, zone := range zones {
		switch {
		case zone == c.id.Location && !isRegion(zone):
			// checkLocation has dealt with it.
		case !isZone(zone):
			nearest := cmp.Or(text.Nearest(zone, existing), nearestZone(zone))
			s.reportLocation(Error, argument, fmt.Sprintf("%q in node_locations is not a zone.", zone), nearest)
		case isRegion(c.region()) && spec.Region(zone) != c.region():
			s.fail(cause.FieldInvalid, argument,
				fmt.Sprintf("Zone %s is not in the cluster's region, %s.", zone, c.region()),
				"Use zones that this lists:"+gcloud("compute zones list", "--filter=region:"+c.region()))
		case lacksZone(existing, zone):
			s.reportLocation(Error, argument, noSuchZone(zone, existing), "")
		}
	}
}

func nearestZone(typed string) string {
	if nearest := nearestLocation(typed, facts.KnownRegions()); spec.IsZone(nearest) {
		return nearest
	}
	return ""
}
