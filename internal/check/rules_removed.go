package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/spec"
)

// This file holds the rules about images and features that came or went with a version.

const (
	imageArg = "node_config.image_type"

	// The minor versions in which GKE changed.
	scopesAddedIn      = 9
	basicAuthRemovedIn = 19
	dockerRemovedIn    = 24
)

// isAtLeast says whether the cluster will run a minor version or a later one.
func (c *cluster) isAtLeast(minor int) facts.Answer {
	master, whyUnknown := c.masterVersion()
	if whyUnknown == "" && master.Minor() >= minor {
		return facts.Yes
	}
	if !c.writtenVersion().Valid() {
		return facts.AnswerOf(whyUnknown != "") // What asks for no old version gets a new one.
	}
	// It asks for an older version, which GKE may no longer have.
	offered := minorsOf(c.served().inAnyChannel)
	if len(offered) == 0 {
		return facts.Perhaps
	}
	return facts.AnswerOf(spec.Version(offered[0]).Minor() >= minor)
}

func isDockerImage(image string) bool {
	return slices.Contains([]string{"COS", "UBUNTU", "WINDOWS_LTSC", "WINDOWS_SAC", "CONTAINER_VM"}, image)
}

func checkImage(p *pool) {
	image := strings.ToUpper(p.config.ImageType)
	if !p.sends(imageArg) || !p.canCheckArguments(cause.RemovedFeature, imageArg) || image == "" {
		return
	}
	served := p.cluster.served()
	offered := served.images
	unlisted := len(offered) > 0 && !slices.ContainsFunc(offered, func(name string) bool { return strings.EqualFold(name, image) })
	choices := ""
	if usable := slices.DeleteFunc(slices.Clone(offered), isDockerImage); len(usable) > 0 {
		choices = " It serves " + text.List(usable) + "."
	}
	switch {
	case isDockerImage(image):
		if refused := p.cluster.isAtLeast(dockerRemovedIn).Or(facts.AnswerOf(unlisted)); refused != facts.No {
			p.report(errorIf(refused == facts.Yes), cause.RemovedFeature, imageArg,
				fmt.Sprintf("Image %s runs Docker, which GKE has refused since version 1.24.%s", image, choices),
				"Use the same image with containerd:"+p.setText(imageArg, strings.Replace(image, "CONTAINER_VM", "COS", 1)+"_CONTAINERD"))
		}
	case unlisted && !strings.HasPrefix(image, "CUSTOM"):
		p.fail(cause.FieldInvalid, imageArg,
			fmt.Sprintf("GKE has no image %q.%s%s", p.config.ImageType, text.DidYouMean(image, offered), choices),
			"Use one that it serves:"+p.setText(imageArg, cmp.Or(text.Nearest(image, offered), "COS_CONTAINERD")))
	case len(offered) == 0 && !strings.HasSuffix(image, "_CONTAINERD"):
		p.notChecked(served.whyEmpty, cause.FieldInvalid)
	}
}

func checkRemovedFeatures(c *cluster) {
	if !c.creating {
		return
	}
	written := c.asWritten()
	if written.text("master_auth.username") != "" {
		if refused := c.isAtLeast(basicAuthRemovedIn); refused != facts.No {
			written.report(errorIf(refused == facts.Yes), cause.RemovedFeature, "master_auth.username",
				"GKE has refused basic authentication since version 1.19.",
				"Remove username and password from master_auth, and get credentials for kubectl with `slipway kubeconfig`.")
		}
	}
	if written.isTrue("pod_security_policy_config.enabled") {
		written.warn(cause.RemovedFeature, "pod_security_policy_config",
			"Kubernetes dropped PodSecurityPolicy in version 1.25, and GKE is likely to refuse it.",
			"Remove the block, and use Pod Security admission.")
	}
	for _, service := range []string{"logging", "monitoring"} {
		if argument, legacy := service+"_service", service+".googleapis.com"; c.text(argument) == legacy {
			c.warn(cause.RemovedFeature, argument,
				fmt.Sprintf("%q is legacy Stackdriver, which GKE dropped in version 1.15 and is likely to refuse.", legacy),
				"Use its successor:"+c.setText(argument, legacy+"/kubernetes"))
		}
	}
}

// checkScopes is for the versions in which GKE did not yet add the scopes for logging and monitoring itself.
func checkScopes(p *pool) {
	const argument, base = "node_config.oauth_scopes", "https://www.googleapis.com/auth/"
	version := p.cluster.writtenVersion()
	if !version.Valid() || version.Minor() >= scopesAddedIn || !p.creating || p.temporary {
		return
	}
	if len(p.arg(argument).List()) == 0 || !p.canCheckArguments(cause.NodesMissingScope, argument) {
		return
	}
	for _, enough := range []string{"monitoring", "monitoring.write", "cloud-platform"} {
		if slices.Contains(p.config.OauthScopes, base+enough) || slices.Contains(p.config.OauthScopes, enough) {
			return
		}
	}
	p.fail(cause.NodesMissingScope, argument,
		"The nodes' scopes leave out monitoring. Before version 1.9, such nodes never register.",
		"Remove the argument to get GKE's defaults, or add to it:"+
			p.setList(argument, slices.Concat(p.config.OauthScopes, []string{base + "monitoring"})))
}
