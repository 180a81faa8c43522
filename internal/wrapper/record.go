package wrapper

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"slipway/internal/cause"
	"slipway/internal/gcp"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/wrapper/journal"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/stateedit"
)

// key names this backend and workspace among journals and backups.
func (r *run) key() string { return journal.Key(r.dir.Identity()) }

// openJournal reads the journal. One that cannot be read holds no proof, and
// stops only a run that has to write it; one from a later release stops any.
func (r *run) openJournal(ctx context.Context) error {
	if r.journal, r.journalErr = r.locateJournal(ctx); r.journalErr == nil {
		r.entries, r.journalErr = r.journal.Read(ctx)
	}
	if _, newer := errors.AsType[*journal.NewerError](r.journalErr); newer || ctx.Err() != nil {
		return r.journalErr
	}
	if r.journalErr != nil {
		r.warn("%s", gcp.Message(r.journalErr))
	}
	return nil
}

func (r *run) locateJournal(ctx context.Context) (*journal.Journal, error) {
	location := r.Journal
	if location == "" && r.dir.Backend == "gcs" && !r.Connector.Simulated {
		// The backend takes only names that end in .tfstate for workspaces.
		location = "gs://" + path.Join(r.dir.Setting("bucket"), r.dir.Setting("prefix"), "slipway")
	}
	switch {
	case strings.HasPrefix(location, "gs://"):
		connector := r.Connector
		access := r.storageAccess()
		if access.Endpoints["storage"] != "" && !connector.Simulated {
			// The backend's own endpoint says where the bucket is, whatever serves GKE.
			options := connector.Options
			options.Endpoint = ""
			connector = gcp.NewConnector(options)
		}
		client, err := connector.Client(ctx, access)
		if err != nil {
			return nil, fmt.Errorf("opening the journal in %s: %w", location, err)
		}
		return journal.InBucket(ctx, client, location, r.key())
	case strings.Contains(location, "://"):
		return nil, fmt.Errorf("the journal can be in a directory or in gs://BUCKET/PREFIX, but not in %s", location)
	case location != "":
		return journal.InDir(location, r.key()), nil
	}
	home, err := r.Home()
	if err != nil {
		return nil, err
	}
	return journal.InDir(filepath.Join(home, "journal"), r.key()), nil
}

// storageAccess reaches a bucket as the GCS backend does.
func (r *run) storageAccess() *spec.Access {
	access := r.defaultAccess()
	setting := func(name string, variables ...string) string {
		if r.dir.Backend != "gcs" {
			name = ""
		}
		return r.dir.Setting(name, variables...)
	}
	own := &spec.Access{
		AccessToken: setting("access_token", "GOOGLE_OAUTH_ACCESS_TOKEN"),
		Impersonate: setting("impersonate_service_account", "GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"),
		Delegates:   r.dir.Settings("impersonate_service_account_delegates"),
		Endpoints:   map[string]string{"iam_credentials": access.Endpoints["iam_credentials"]},
	}
	if own.AccessToken == "" {
		own.Credentials = setting("credentials", "GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS")
		if own.Credentials != "" && !strings.HasPrefix(strings.TrimSpace(own.Credentials), "{") && !strings.HasPrefix(own.Credentials, "~") {
			own.Credentials = r.dir.Resolve(own.Credentials)
		}
	}
	endpoint := setting("storage_custom_endpoint", "GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT")
	if host := r.getenv("STORAGE_EMULATOR_HOST"); endpoint == "" && host != "" {
		if !strings.Contains(host, "://") {
			host = "http://" + host
		}
		endpoint = strings.TrimSuffix(host, "/") + "/storage/v1/"
	}
	// The backend's documentation ends the endpoint with the name of the collection.
	own.Endpoints["storage"] = strings.TrimSuffix(strings.TrimSuffix(endpoint, "/"), "/b")
	return own
}

func (r *run) openEntries() []journal.Entry {
	return slices.DeleteFunc(slices.Clone(r.entries), func(e journal.Entry) bool { return !e.Open() })
}

// record changes the journal. It goes on through an interrupt, since that is
// when the record matters most.
func (r *run) record(ctx context.Context, change func([]journal.Entry) []journal.Entry) error {
	if r.journal == nil {
		return r.journalErr
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
	defer cancel()
	entries, err := r.journal.Update(ctx, change)
	if err == nil {
		r.entries = entries
	}
	return err
}

// rewrite replaces some entries. Entries that others have added meanwhile stay.
func (r *run) rewrite(ctx context.Context, remove, add []journal.Entry) error {
	if len(remove)+len(add) == 0 {
		return nil
	}
	gone := map[journal.Entry]bool{}
	for _, e := range slices.Concat(remove, add) {
		gone[e] = true
	}
	return r.record(ctx, func(entries []journal.Entry) []journal.Entry {
		return append(slices.DeleteFunc(entries, func(e journal.Entry) bool { return gone[e] }), add...)
	})
}

// now is the time in the form that an entry has after a round trip.
func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// noteIntents records, before an apply, every cluster and pool that it may create.
func (r *run) noteIntents(ctx context.Context, creating subjects) error {
	var remove, add []journal.Entry
	noted := now()
	for _, s := range creating {
		if s.Action == model.Create && s.Exists() && slices.Contains(r.Skip, cause.AlreadyExists) {
			continue // It was there first, whatever date it bears.
		}
		// An import's entry has done its work once the user lets the plan replace it.
		remove = append(remove, s.entriesAt(journal.Importing)...)
		add = append(add, journal.Entry{
			Address: s.Address, ID: s.wanted, Prefix: s.prefix, Stage: journal.Creating, Noted: noted,
			Absent: s.Action == model.Create && s.Health == repair.Absent, Replaces: s.Action == model.Replace,
		})
	}
	r.noted = noted
	return r.rewrite(ctx, remove, add)
}

// noteRepairs records the proof that repairs rest on before they are made, as
// they may erase it from the state, or rest only on the user's word.
func (r *run) noteRepairs(ctx context.Context, mending subjects) error {
	var add []journal.Entry
	for _, s := range mending {
		e := journal.Entry{Address: s.Address, ID: s.ID, Noted: s.Created.UTC(), Absent: true}
		if s.Created.IsZero() {
			e.Noted = now()
		}
		if s.verdict.Has(repair.Import) {
			e.Stage = journal.Importing
			add = append(add, e)
		}
		// A stored operation is a claim too, unless the user has said to claim nothing.
		claims := s.verdict.Has(repair.ClearOperation) && !s.Proven() && (r.Adopt || !slices.Contains(r.Skip, cause.AlreadyExists))
		if s.State != nil && s.Exists() && (s.verdict.Unproven || claims) {
			e.Stage = journal.Creating
			if s.verdict.Has(repair.Untaint) {
				e.Stage = journal.Tainted
			}
			add = append(add, e)
		}
	}
	return r.rewrite(ctx, nil, add)
}

// abandoned is the age at which another run's entry for something absent can
// no longer belong to an apply that is about to take the lock.
const abandoned = 10 * time.Minute

// closeEntries brings the journal up to date with a survey. Failing to is no
// loss of proof, so it is only a warning.
func (r *run) closeEntries(ctx context.Context, found subjects) {
	var remove, add []journal.Entry
	for _, s := range found {
		switch {
		case s.verdict.Finding == repair.Sound:
			remove = append(remove, s.Entries...)
			// Google's clock may be ahead of ours.
			closed := slices.MaxFunc([]time.Time{now(), s.Created.UTC()}, time.Time.Compare)
			add = append(add, journal.Entry{Address: s.Address, ID: s.ID, Stage: journal.Closed, Noted: closed})
		case s.Health == repair.Absent, s.State == nil && !s.findable():
			for _, e := range s.Entries {
				age := time.Since(e.Noted)
				if age > journal.Lifetime || s.Health == repair.Absent && (e.Stage != journal.Creating || e.Noted.Equal(r.noted) || age > abandoned) {
					remove = append(remove, e)
				}
			}
		case s.State != nil && s.State.Tainted, s.Health == repair.Broken:
			for _, e := range s.entriesAt(journal.Creating) {
				if e.Noted.Equal(r.noted) && e.Proves(s.Created) {
					remove = append(remove, e)
					if e.Failed = s.Health == repair.Broken; s.State != nil && s.State.Tainted {
						e.Stage = journal.Tainted
					}
					add = append(add, e)
				}
			}
		}
	}
	if err := r.rewrite(ctx, remove, add); err != nil {
		r.warn("%s", gcp.Message(err))
	}
}

// noteNamed records which tainted resources a saved plan replaces at the user's
// request, so that no repair undoes that when the plan is applied.
func (r *run) noteNamed(ctx context.Context, p *plan, found subjects) error {
	var add []journal.Entry
	for _, s := range found.where(func(s *subject) bool { return s.Named && s.State != nil && s.State.Tainted }) {
		add = append(add, journal.Entry{Address: s.Address, ID: s.ID, Stage: journal.Named, Noted: now(), Plan: digest(p.path)})
	}
	return r.rewrite(ctx, nil, add)
}

// namedIn returns the addresses that noteNamed recorded for a saved plan.
func (r *run) namedIn(p *plan) []string {
	var addresses []string
	for _, e := range r.entries {
		if e.Stage == journal.Named && r.line.Operand != "" && e.Plan == digest(p.path) {
			addresses = append(addresses, e.Address)
		}
	}
	return addresses
}

func digest(path string) string {
	content, _ := os.ReadFile(path) // Terraform has just read it.
	return journal.Key([]string{string(content)})
}

// noteTaint records that the user has taken charge of the resource at address.
func (r *run) noteTaint(ctx context.Context, address string) error {
	address = stateedit.ParseAddress(address).Canonical
	imports := slices.DeleteFunc(r.openEntries(), func(e journal.Entry) bool { return e.Address != address || e.Stage != journal.Importing })
	return r.rewrite(ctx, imports, []journal.Entry{{Address: address, Stage: journal.Closed, Noted: now()}})
}
