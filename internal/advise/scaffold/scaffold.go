// Package scaffold writes a Terraform folder that works in a project as it is.
//
// It knows none of GKE's rules. It drafts the folder that a careful engineer would
// write, has package check judge it, revises one choice for what check finds, and
// tries again. It only reads from Google.
package scaffold

import (
	"context"
	"fmt"
	"slices"

	"slipway/internal/check"
	"slipway/internal/gcp"
	"slipway/internal/spec"
)

// FileName is the name of the one file that a folder gets.
const FileName = "main.tf"

// maxRegionsTried bounds how many regions are drafted for. A project that fits in
// none of so many is short of something that no region has.
const maxRegionsTried = 6

// Request is what the user has asked for. Only Project must be set.
type Request struct {
	Project string
	// Location is a region or zone that must be used, and PreferredLocation one to try first.
	Location, PreferredLocation string
	Name                        string
	Autopilot                   bool
	// GPU is an accelerator type, such as nvidia-l4.
	GPU string
	// BootDiskKey is the full name of a Cloud KMS key for the nodes' disks.
	BootDiskKey string

	Connector *gcp.Connector
	Access    *spec.Access
}

// Folder is the best draft that was found.
type Folder struct {
	// Source is the content of FileName.
	Source  []byte
	Cluster spec.ID
	// Reasons say, a sentence each, where the project made it differ from the usual draft.
	Reasons []string
	// NeedsTerraform is true if it declares more than a cluster and its pools.
	NeedsTerraform bool
	// Report is what check says of it. If it has errors, the folder would not work.
	Report check.Report
}

// Design returns a folder for the request, with no findings if it can find one.
func Design(ctx context.Context, request Request) (Folder, error) {
	p := &project{Request: request}
	if err := p.checkNameFree(ctx); err != nil {
		return Folder{}, err
	}
	places, err := p.places(ctx)
	if err != nil {
		return Folder{}, err
	}
	var tried []Folder
	for place := range places {
		folder, elsewhereMayHelp, err := p.designFor(ctx, place)
		if err != nil || len(folder.Report.Findings) == 0 {
			return folder, err
		}
		tried = append(tried, folder)
		if !elsewhereMayHelp || len(tried) == maxRegionsTried {
			break
		}
	}
	if len(tried) == 0 {
		return Folder{}, p.noPlaceError()
	}
	return slices.MinFunc(tried, byFindings), nil
}

// designFor revises a draft for one place until check finds nothing, or nothing that
// a revision answers. It returns the best of the drafts.
func (p *project) designFor(ctx context.Context, place place) (best Folder, elsewhereMayHelp bool, err error) {
	d := p.firstDraft(ctx, place)
	var drafts []Folder
	for {
		folder, err := p.judge(ctx, d)
		if err != nil {
			return Folder{}, false, err
		}
		drafts = append(drafts, folder)
		if !d.revise(folder.Report.Findings) {
			// Among equals the last draft wins, since it is the one that nothing more can be done about.
			slices.Reverse(drafts)
			return slices.MinFunc(drafts, byFindings), onlyLocalFindings(folder.Report), nil
		}
	}
}

// byFindings orders folders from the best to the worst.
func byFindings(a, b Folder) int {
	return slices.Compare(
		[]int{a.Report.Count(check.Error), a.Report.Count(check.Warning)},
		[]int{b.Report.Count(check.Error), b.Report.Count(check.Warning)})
}

func (p *project) noPlaceError() error {
	if p.GPU != "" {
		return fmt.Errorf("no zone that project %s may use offers the GPU %q; `gcloud compute accelerator-types list` shows the types",
			p.Project, p.GPU)
	}
	return fmt.Errorf("project %s has no region that it may use", p.Project)
}
