package scaffold

import (
	"context"
	"os"
	"path/filepath"

	"slipway/internal/check"
	"slipway/internal/fields"
	"slipway/internal/load"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

// judge writes a draft out and checks it, exactly as `slipway check` would.
func (p *project) judge(ctx context.Context, d *draft) (Folder, error) {
	folder := Folder{
		Source: d.render(), Reasons: d.reasons(), NeedsTerraform: d.needsTerraform(),
		Cluster: spec.ID{Project: d.project, Location: d.place.location, Cluster: d.name},
	}
	dir, err := os.MkdirTemp("", "slipway-new-")
	if err != nil {
		return Folder{}, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, FileName), folder.Source, 0o600); err != nil {
		return Folder{}, err
	}

	loaded, diags := load.Load(ctx, load.Options{Dir: dir, Mode: fields.Lenient, Simulated: p.Connector.Simulated})
	for _, cluster := range loaded.Clusters {
		cluster.Access = p.Access
	}
	// Terraform builds a default pool that slipway's own apply does without. The folder must work with either.
	loaded.Terraform = true
	options := check.Options{Connector: p.Connector, Memory: &p.memory}
	folder.Report = check.Run(ctx, loaded.Stack, plan.Preview(loaded.Stack, plan.World{}), options)
	if rest := folder.Report.AddDiagnostics(options, diags); rest.HasErrors() {
		return Folder{}, rest
	}
	for i := range folder.Report.Findings {
		folder.Report.Findings[i].File, folder.Report.Findings[i].Line = "", 0
	}
	return folder, context.Cause(ctx)
}
