package wrapper

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"slipway/internal/gcp"
	"slipway/internal/spec"
	"slipway/internal/wrapper/journal"
)

// stateKey names this backend and workspace among journals and backups.
func (j *job) stateKey() string { return journal.Key(j.dir.Identity()) }

// record writes to the journal. To fail loses no proof, so it is only a warning.
func (j *job) record(ctx context.Context, edit journal.Edit) {
	if err := j.journal.Write(ctx, edit); err != nil {
		j.warnOfJournal(err)
	}
}

func (j *job) warnOfJournal(err error) {
	if j.console.FirstMention("journal") {
		j.console.Warn("Without its journal, slipway needs --adopt to recover an interrupted create: %s", gcp.Message(err))
	}
}

// locateJournal returns the journal of this state, not yet read.
func (j *job) locateJournal(ctx context.Context) *journal.Journal {
	location := j.options.Journal
	if location == "" && j.dir.Backend == "gcs" && !j.options.Connector.Simulated {
		// The backend takes only names that end in .tfstate for workspaces.
		location = "gs://" + path.Join(j.dir.Setting("bucket"), j.dir.Setting("prefix"), "slipway")
	}
	switch {
	case strings.HasPrefix(location, "gs://"):
		return j.journalInBucket(ctx, location)
	case strings.Contains(location, "://"):
		return journal.Unavailable(fmt.Errorf("it can be in a directory or in gs://BUCKET/PREFIX, but not in %s", location))
	case location != "":
		return journal.InDir(location, j.stateKey())
	}
	home, err := j.options.Home()
	if err != nil {
		return journal.Unavailable(err)
	}
	return journal.InDir(filepath.Join(home, "journal"), j.stateKey())
}

func (j *job) journalInBucket(ctx context.Context, location string) *journal.Journal {
	options, access := j.options.Connector.Options, j.storageAccess()
	if access.Endpoints["storage"] != "" && !options.Simulated {
		// The backend's own endpoint says where the bucket is, whatever serves GKE.
		options.Endpoint = ""
	}
	// The journal is still written after an interrupt.
	ctx = context.WithoutCancel(ctx)
	client, err := gcp.NewConnector(options).Client(ctx, access)
	if err != nil {
		return journal.Unavailable(err)
	}
	inBucket, err := journal.InBucket(ctx, client, location, j.stateKey())
	if err != nil {
		return journal.Unavailable(err)
	}
	return inBucket
}

// storageAccess reaches a bucket as the gcs backend does.
func (j *job) storageAccess() *spec.Access {
	access := &spec.Access{
		AccessToken: j.gcsSetting("access_token", "GOOGLE_OAUTH_ACCESS_TOKEN"),
		Impersonate: j.gcsSetting("impersonate_service_account",
			"GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"),
		Delegates: j.dir.Settings("impersonate_service_account_delegates"),
		Endpoints: map[string]string{"iam_credentials": j.cloud.DefaultAccess().Endpoints["iam_credentials"], "storage": j.storageEndpoint()},
	}
	if access.AccessToken != "" {
		return access
	}
	access.Credentials = j.gcsSetting("credentials", "GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS")
	isContent := strings.HasPrefix(strings.TrimSpace(access.Credentials), "{")
	if access.Credentials != "" && !isContent && !strings.HasPrefix(access.Credentials, "~") {
		access.Credentials = j.dir.Resolve(access.Credentials)
	}
	return access
}

func (j *job) storageEndpoint() string {
	endpoint := j.gcsSetting("storage_custom_endpoint", "GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT")
	if host := j.options.getenv("STORAGE_EMULATOR_HOST"); endpoint == "" && host != "" {
		if !strings.Contains(host, "://") {
			host = "http://" + host
		}
		endpoint = strings.TrimSuffix(host, "/") + "/storage/v1/"
	}
	// The backend's documentation ends the endpoint with the name of the collection.
	return strings.TrimSuffix(strings.TrimSuffix(endpoint, "/"), "/b")
}

// gcsSetting returns an argument of a gcs backend, or else the first of the
// environment variables that is set. Another backend's arguments are not Google's.
func (j *job) gcsSetting(name string, variables ...string) string {
	if j.dir.Backend != "gcs" {
		name = ""
	}
	return j.dir.Setting(name, variables...)
}
