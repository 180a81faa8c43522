package facts

import (
	"encoding/json"
	"math"
	"path"
	"slices"
	"strings"
)

// Region is a region with its zones and the project's quotas there.
type Region struct {
	Name   string
	Zones  zoneNames
	Quotas Quotas
}

// zoneNames are names, which Google gives as links.
type zoneNames []string

func (z *zoneNames) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, (*[]string)(z))
	for i, link := range *z {
		(*z)[i] = path.Base(link)
	}
	return err
}

// Quota is one Compute Engine limit. Either number may be left out.
type Quota struct {
	Metric string
	Limit  *float64
	Usage  float64
}

// Quotas are the limits of a region, or those that hold across regions.
type Quotas []Quota

// Find returns the limit of a metric and how much of it is in use. It reports
// false if the metric is not listed, or has no limit.
func (quotas Quotas) Find(metric string) (limit, usage int64, limited bool) {
	i := slices.IndexFunc(quotas, func(q Quota) bool { return q.Metric == metric })
	if i < 0 || quotas[i].Limit == nil {
		return 0, 0, false
	}
	q := quotas[i]
	if *q.Limit < 0 || *q.Limit > math.MaxInt64/2 {
		return 0, 0, false // Both are ways to say "unlimited".
	}
	return int64(*q.Limit), int64(q.Usage), true
}

// KnownRegions serves for suggestions and, offline, for a warning. Google adds
// regions, so it never proves that one does not exist.
func KnownRegions() []string {
	return strings.Fields(`africa-south1 asia-east1 asia-east2 asia-northeast1 asia-northeast2 asia-northeast3
		asia-south1 asia-south2 asia-southeast1 asia-southeast2 asia-southeast3 australia-southeast1 australia-southeast2
		europe-central2 europe-north1 europe-north2 europe-southwest1 europe-west1 europe-west2 europe-west3
		europe-west4 europe-west6 europe-west8 europe-west9 europe-west10 europe-west12 me-central1 me-central2 me-west1
		northamerica-northeast1 northamerica-northeast2 northamerica-south1 southamerica-east1 southamerica-west1
		us-central1 us-central2 us-east1 us-east4 us-east5 us-south1 us-west1 us-west2 us-west3 us-west4`)
}

// UsualZones guesses at a region's zones. Nearly every region has the first two.
func UsualZones(region string) []string { return []string{region + "-b", region + "-c", region + "-a"} }

// Region reads a region.
func (c Cloud) Region(project, name string) Fact[Region] {
	fact := c.getRegion(project, name)
	if fact.Known || fact.Pending {
		return fact
	}
	confirmations := []confirmation{notListed(name, func() Fact[[]string] { return c.Regions(project) })}
	if slices.Contains(KnownRegions(), name) {
		// The region exists, so only the project's own list can show that it is closed to it.
		return confirmAbsence(fact.Doubted(), confirmations...)
	}
	for _, common := range []string{"us-central1", "europe-west1"} {
		confirmations = append(confirmations, siblingFound(func() Fact[Region] { return c.getRegion(project, common) }))
	}
	return confirmAbsence(fact, confirmations...)
}

func (c Cloud) getRegion(project, name string) Fact[Region] {
	r := resourceRequest("compute.regions.get", project, "regions", name)
	notFound := r.meansAbsent
	r.meansAbsent = func(message string) bool { return notFound(message) || strings.Contains(message, "Unknown region") }
	return getResource[Region](c, project, r)
}

// Regions lists the names of the regions that a project can use.
func (c Cloud) Regions(project string) Fact[[]string] {
	return listNames(c, computeRequest("compute.regions.list", project, "regions"))
}

// ProjectQuotas reads the quotas that hold across regions.
func (c Cloud) ProjectQuotas(project string) Fact[Quotas] {
	return get(c, computeRequest("compute.projects.get", project), func(reply struct{ Quotas Quotas }) (Quotas, bool) {
		return reply.Quotas, len(reply.Quotas) > 0
	})
}
