package recognize

import (
	"strings"

	"slipway/internal/base/redact"
	"slipway/internal/cause"
)

// describeSettings returns the particulars of a cause about a refused setting, and nothing for any other.
func (f fault) describeSettings(id cause.ID) particulars {
	switch id {
	case cause.VersionUnsupported:
		version := f.capture(`(?i)(?:version|prefix) ["']?(v?\d+\.\d+(?:\.\d+)?(?:-gke\.\d+)?)\.?(?:["',)\s]|$)`)
		return particulars{
			lead:     ifKnown("Version %s was refused.", version),
			commands: gcloud("container get-server-config", "--location="+f.location()),
		}
	case cause.LocationUnknown:
		return particulars{
			lead:     ifKnown("%s was refused.", f.capture(`locations/([a-z0-9-]+)`, `(?i)(?:location|zone|region):? ["']([a-z0-9-]+)`)),
			commands: gcloud("compute zones list"),
		}
	case cause.FieldInvalid, cause.ImmutableField, cause.ProviderInconsistent:
		return particulars{lead: ifKnown("The message is about %s.", f.field())}
	case cause.ReservedLabelOrTaint:
		return particulars{lead: ifKnown("The key is %s.", f.capture(`\b([a-z0-9.-]+\.(?:io|com)/[\w.-]*\w)`))}
	}
	return particulars{}
}

// field returns the argument or API field that a message names.
func (f fault) field() string {
	named := f.capture(`(?i)(?:field|value for|value at) ["']([\w.\[\]]+)["']`, `new value(?: for|:) \.([\w.\[\]]+)`,
		`Field Name: ([\w.]+)`, `(?i)fields?(?:\(s\))?: \[([\w.]+)[ \]]`)
	if named != "" {
		return named
	}
	// Any word with an underscore will do, but a secret may have one too.
	return capture(redact.Quote(f.clause), `(?:^|[ "'])([A-Za-z]+(?:_[a-z0-9]+)+(?:\.[a-z0-9_]+)*)\b`)
}

// describeLifecycle returns the particulars of a cause about operations, locks or missing resources, and nothing for any other.
func (f fault) describeLifecycle(id cause.ID) particulars {
	switch id {
	case cause.OperationInProgress:
		return particulars{lead: ifKnown("%s holds the cluster.", f.operation()), commands: f.waitCommand()}
	case cause.ClientTimeout:
		return f.clientTimeout()
	case cause.AlreadyExists:
		return particulars{lead: ifKnown("%s is already there.", f.capture(`(projects/[\w/-]+/clusters/[\w/-]+)`))}
	case cause.ClusterNotFound:
		return particulars{commands: gcloud("container clusters list", "--project="+f.project())}
	case cause.PoolNotFound:
		return particulars{
			lead:     ifKnown("There is no pool %s.", f.capture(`/nodePools/([a-z0-9-]+)`, `(?i)node ?pool ["']([a-z0-9-]+)`)),
			commands: gcloud("container node-pools list", "--cluster="+f.cluster(), "--project="+f.project(), "--location="+f.location()),
		}
	case cause.StateLocked:
		return f.stateLock()
	case cause.GoogleInternal:
		if f.Cluster != "" {
			return particulars{fix: "Run again. If it recurs, give Google's support the operation's name."}
		}
		return particulars{commands: f.lookCloser()}
	}
	return particulars{}
}

func (f fault) operation() string { return capture(f.whole, `\b(operation-[0-9a-f][0-9a-z-]*)`) }

// waitCommand waits for the operation that the message names, or else lists those under way.
func (f fault) waitCommand() string {
	if f.operation() == "" {
		return gcloud("container operations list", "--project="+f.project(), "--filter=status!=DONE")
	}
	return gcloud("container operations wait", f.operation(), "--project="+f.project(), "--location="+f.location())
}

func (f fault) clientTimeout() particulars {
	lead := ifKnown("The limit was %s.", f.capture(`timeout: (\d[\dhms.]*)`, `finished in (\d+ seconds)`))
	if strings.Contains(f.whole, "krmapihosting") {
		return particulars{lead: lead, commands: commandLine("slipway", "controller", "list", "--project", f.project())}
	}
	return particulars{lead: lead, commands: f.waitCommand()}
}

func (f fault) stateLock() particulars {
	lock := capture(f.whole, `\bID: ([\w-]+)`)
	if lock == "" {
		return particulars{}
	}
	return particulars{
		lead:     ifKnown("The lock is held by %s.", capture(f.whole, `\bWho: ([\w@.-]+)`)),
		commands: commandLine("terraform", "force-unlock", lock),
	}
}
