package workdir

import (
	"archive/zip"
	"io/fs"
	"iter"
	"maps"

	"google.golang.org/protobuf/encoding/protowire"
)

// PlanFile is the little that slipway reads from a saved plan directly. The
// format is Terraform's own, so whatever is not recognised, as in an encrypted
// plan, counts as GKE and as a change.
type PlanFile struct {
	MentionsGKE bool
	// Idle is true if no resource or output has an action. State is then the
	// refreshed state.
	Idle  bool
	State []byte
	// Destroys is true for a plan made with -destroy, which `show -json` does not tell.
	Destroys bool
	// Workspace is the one whose state the plan would change.
	Workspace string
}

// The numbers in the Plan message, the same in Terraform and OpenTofu.
const (
	versionField  = 1
	resourceField = 3
	outputField   = 4
	backendField  = 13
	modeField     = 17

	resourceChangeField = 9
	outputChangeField   = 2
	workspaceField      = 3
	actionField         = 1

	knownVersion = "\x03"
	destroyMode  = "\x01"
)

// ReadPlanFile looks into the saved plan at path.
func ReadPlanFile(path string) PlanFile {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return PlanFile{MentionsGKE: true}
	}
	defer archive.Close()
	message, err := fs.ReadFile(archive, "tfplan")
	plan := PlanFile{MentionsGKE: err != nil || mentionsGKE(message)}
	known, busy := false, false
	for number, value := range fields(message) {
		switch number {
		case versionField:
			known = string(value) == knownVersion
		case resourceField:
			busy = busy || acts(value, resourceChangeField)
		case outputField:
			busy = busy || acts(value, outputChangeField)
		case backendField:
			plan.Workspace = string(maps.Collect(fields(value))[workspaceField])
		case modeField:
			plan.Destroys = string(value) == destroyMode
		}
	}
	if known && !busy {
		plan.State, err = fs.ReadFile(archive, "tfstate")
		plan.Idle = err == nil
	}
	return plan
}

// acts is false only for a change without an action, which is a no-op.
func acts(message []byte, changeField protowire.Number) bool {
	for number, change := range fields(message) {
		if number == changeField {
			for number := range fields(change) {
				if number == actionField {
					return true
				}
			}
			return false
		}
	}
	return true
}

// fields yields the fields of a protocol buffer, as far as it is well formed.
func fields(message []byte) iter.Seq2[protowire.Number, []byte] {
	return func(yield func(protowire.Number, []byte) bool) {
		for rest := message; len(rest) > 0; {
			number, kind, length := protowire.ConsumeField(rest)
			if length < 0 {
				return
			}
			_, _, tag := protowire.ConsumeTag(rest)
			value := rest[tag:length]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			if rest = rest[length:]; !yield(number, value) {
				return
			}
		}
	}
}
