package main

import "slices"

const gateFile = "internal/plan/gate/gate.go"

// guards lists every guard. Each names the nearest tests that should notice its loss.
func guards() []guard {
	return slices.Concat(gateRules(), evidenceGuards(), ownershipGuards(), callersOfTheGate(), journalGuards(), secretGuards())
}

// in returns guards that are all in one file and have the same tests.
func in(file string, nearest tests, list ...guard) []guard {
	for i := range list {
		list[i].file, list[i].tests = file, []tests{nearest}
	}
	return list
}

// each is every condition of a function's ifs and switches.
func each(function string) guard { return guard{function: function} }

// never is a condition that is made false, and always one that is made true.
func never(function, condition string) guard { return guard{function: function, condition: condition} }

func always(function, condition string) guard {
	return guard{function: function, condition: condition, forcedTo: true}
}

// skipped is a function that is made to return at once.
func skipped(function, returns string) guard { return guard{function: function, returns: returns} }

func all(dir string) tests { return tests{dir, "."} }

func lifecycle(pattern string) tests { return tests{"test/lifecycle", pattern} }

func gateRules() []guard {
	return in(gateFile, all("internal/plan/gate"),
		each("Decide"), each("decideDestroy"), each("decideReplace"), each("decidePrune"), each("decideFailedCreate"), each("neverRan"),
		each("decideDefaultPool"), each("decideRetired"), each("unprotected"), each("withoutDeletionProtection"),
		always("namesBrokenInstance", `request.Named != ""`), always("namesBrokenInstance", "facts.Troubled()"),
		skipped("withoutDeletionProtection", "owner.Unprotected"),
	)
}

// evidenceGuards keep a missing or misleading fact from passing for proof.
func evidenceGuards() []guard {
	health := all("internal/health")
	return slices.Concat(
		in("internal/health/examine.go", health,
			never("createOf", "deletedSince"), never("createOf", "clusterCreated.After(ended)"),
			skipped("hidesItsPool", "false"),
			skipped("otherWork", "false"), never("otherWork", "started.IsZero()"),
			skipped("sameError", "true"), never("sameError", `resource == ""`),
			always("Examine", "evidence.Age > -clockSkew"), skipped("settling", "false"),
			always("showsEveryCreate", "r.HistoryComplete"), never("showsEveryCreate", `op.OperationType == ""`),
			always("origin", "create.OperationType == gcp.CreateCluster"),
		),
		in("internal/health/instance.go", health, skipped("Differs", "false"), always("Same", "equal > 0"), always("Same", "unequal == 0")),
		in("internal/engine/observe.go", lifecycle("LeaveOutItsGroups"), never("failedPoolVMs", "len(gcp.GroupsOf(cluster.NodePools...)) == 0")),
		in("internal/engine/workloads.go", lifecycle("HasWorkloads"), skipped("failedWithWorkloads", "false")),
		in("internal/owner/record.go", all("internal/owner"), skipped("lacksProtectedPools", "false")),
		in("internal/owner/stamp.go", lifecycle("RecoversWhile"), skipped("MarkRecovered", "labels")),
		in("internal/engine/read.go", lifecycle("WholeRecordOnItsFreshRead"), always("reading", "err == nil && history.Complete")),
	)
}

func ownershipGuards() []guard {
	owner, load := all("internal/owner"), tests{"internal/load", "Owner|Stack"}
	handover := func(pattern string) tests { return tests{"internal/handover", pattern} }
	return slices.Concat(
		in("internal/owner/record.go", owner,
			each("RelationTo"), always("RelationTo", "!owner.Named"), always("RelationTo", "r.Shared()"),
			always("OnlyOf", "!r.Shared()"), always("OnlyOf", "sameRepository"), always("OnlyOf", "r.RelationTo(owner) == Ours"),
			skipped("Adopted", "true"), skipped("PoolProtection", "Unprotected"), always("readProtection", `labels[stackLabel] == ""`),
		),
		in("internal/owner/owner.go", owner, always("NamedInWorkspace", "workspace == defaultWorkspace")),
		in("internal/owner/bridge.go", owner, skipped("IsBridge", "true"), each("WithBridge")),
		in("internal/owner/stamp.go", owner, skipped("checkFit", "nil"), never("Stamp", "len(keys) > limit")),
		in("internal/owner/adoption.go", handover("MovingAFolder"), skipped("KeepProtection", "labels, nil")),
		in("internal/load/repository.go", load, skipped("repositoryName", `""`), skipped("repositoryRoot", `"", nil`)),
		in("internal/load/owner.go", load, never("findOwner", "diags.HasErrors()")),
		in("internal/handover/handover.go", handover("Meanwhile"), skipped("checkUnchanged", "nil"),
			never("checkUnchanged", "health.ClusterInstance(c.Have).Differs(health.ClusterInstance(fresh))")),
		in("internal/handover/export.go", handover("ExportRefuses|ExportWaits"),
			never("checkOwners", "relation != owner.Ours"), never("checkOwners", "len(c.Record.Bridges()) > 0")),
		in("internal/handover/adopt.go", handover("NeedsAClusterToLabel"), never("takeCluster", "c.Record.RelationTo(a.Owner) != owner.Ours")),
		in("internal/handover/state.go", handover("TheStateSays"), never("guessAdoptedPools", "rival >= 0")),
		in("internal/plan/refuse.go", lifecycle("SomeoneElses|OwnerIsStack"), skipped("Owned", "nil"), skipped("mayTouch", "true")),
		in("internal/plan/prune.go", lifecycle("NeitherSuggests"), always("listUndeclaredClusters", "recordOf(seen.Cluster).OnlyOf(p.Owner)")),
		in("internal/plan/names.go", lifecycle("MatchesInEverything"), never("guess", "managed && !record.FirstFormat()")),
		in("internal/engine/read.go", lifecycle("FreshRead|LosingARace"), skipped("checkOwner", "nil")),
	)
}

// callersOfTheGate are the places where its answer is heeded.
func callersOfTheGate() []guard {
	return slices.Concat(
		in("internal/engine/remove.go", tests{"internal/engine", "FreshRead|AnotherRun|NotDrained"},
			always("standingOf", "verdict == gate.Allowed"), never("standingOf", "j.isSpared(step.ID)"),
			always("askGate", "!needsMoreFacts(step.ID, cluster)")),
		in("internal/engine/create.go", tests{"internal/engine", "FreshRead"}, skipped("checkSuccessorIsNeeded", "nil")),
		in("internal/engine/live_state.go", tests{"internal/engine", "ReplyIsLost"}, always("setCreate", "acknowledged")),
		in("internal/drain/mover.go", tests{"internal/drain", "StillGoes"}, skipped("poolStays", "false, nil")),
		in("internal/plan/labels.go", tests{"internal/engine", "StaysOnRecord"}, always("LabelsFor", "gcp.PoolOf(live, bridge.Name) == nil")),
		in("internal/plan/destroy.go", lifecycle("ProtectedClusterIsLeftWhole|RefusedDestroy"), never("checkDestroy", "verdict != gate.Allowed")),
		in("internal/plan/prune.go", lifecycle("PoolStaysProtected"), never("prune", "verdict != gate.Allowed")),
		in("internal/plan/decide.go", lifecycle("OldClusterInError"), never("decideRebuild", "!verdict.AllowedOrLater()")),
		in("internal/plan/decide_pool.go", lifecycle("LaterDefaultPool"),
			never("decideDefaultPool", "p.ask(target{…}, gate.Request{…}) != gate.Allowed")),
		in("internal/kcc/run.go", tests{"internal/kcc", "BuiltAnew"}, never("Delete", "decision != gate.Allowed")),
	)
}

// journalGuards bound what the wrapper's journal proves.
func journalGuards() []guard {
	repair := all("internal/wrapper/repair")
	return slices.Concat(
		in("internal/wrapper/repair/gate.go", repair,
			skipped("ownership", "gate.Ours"), skipped("AskToRebuild", "gate.Allowed"),
			skipped("askToDestroy", "gate.Allowed"), skipped("askToRemoveDefaultPool", "gate.Allowed")),
		in("internal/wrapper/repair/subject.go", repair,
			never("ProvenBy", "!e.Proves(s.Created, s.At)"), never("ProvenBy", "e.Held"), never("ProvenBy", `s.Owner != ""`),
			always("ProvenBy", "!s.Misfits()")),
		in("internal/wrapper/journal/entry.go", all("internal/wrapper/journal"), each("Proves")),
	)
}

func secretGuards() []guard {
	redact, httplog := all("internal/base/redact"), all("internal/base/httplog")
	return slices.Concat(
		in("internal/base/redact/redact.go", redact,
			skipped("hideMatches", "s"), skipped("looksRandom", "false"), skipped("dropWrappedRemainder", "after"),
			skipped("isTerraformReference", "true")),
		in("internal/base/redact/quote.go", redact, skipped("Quote", "line"), skipped("quoteWord", "word"), skipped("isValueOf", "false")),
		in("internal/base/redact/mask.go", redact, skipped("Replace", "text")),
		in("internal/base/redact/writer.go", redact, skipped("replaceInJSON", "document")),
		in("internal/base/redact/bearer.go", all("internal/gcp"), skipped("Bearer", "reply")),
		in("internal/base/text/text.go", tests{"internal/ui", "TerminalEscapes|OneCleanEvent"}, skipped("Clean", "s")),
		in("internal/base/httplog/body.go", httplog, skipped("safeBody", "string(body)"), skipped("safeString", "value")),
		in("internal/base/httplog/httplog.go", httplog,
			skipped("safeURL", "req.URL.String()"), skipped("safeHeaders", `header.Get("Authorization")`)),
		in("internal/cause/recognize/excerpt.go", all("internal/cause/recognize"), skipped("withoutCommand", "message")),
		in("internal/check/secrets.go", lifecycle("FindingMasks"), skipped("appendSecrets", "secrets")),
		in("internal/cli/folder.go", lifecycle("GKERepeats"), never("show", "len(loaded.Secrets) > 0")),
		in("internal/ui/diagnostics.go", all("internal/ui"), skipped("safe", "words")),
		in("internal/load/random_uses.go", tests{"internal/load", "MayBeASecret"}, each("whySecret")),
		in("internal/load/randoms.go", tests{"internal/load", "MayBeASecret"}, skipped("whySecret", `""`)),
	)
}
