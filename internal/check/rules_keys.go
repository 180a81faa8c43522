package check

import (
	"fmt"
	"strings"

	"slipway/internal/cause"
	"slipway/internal/check/facts"
)

// This file holds the rules about Cloud KMS keys.

const (
	keyType    = "google_kms_crypto_key"
	bootKeyArg = "node_config.boot_disk_kms_key"
)

// keyUserRoles holds the usual role for using a key, then others that would do.
var keyUserRoles = []string{
	"roles/cloudkms.cryptoKeyEncrypterDecrypter", "roles/cloudkms.cryptoOperator", "roles/cloudkms.cryptoKeyEncrypter",
	"roles/container.cloudKmsKeyUser", "roles/owner",
}

// kmsKey is the name of a key.
type kmsKey struct{ project, location, ring, name string }

// parseKey reads projects/P/locations/L/keyRings/R/cryptoKeys/K, or a URL that ends in it.
func parseKey(link string) (kmsKey, bool) {
	link = facts.Path(link)
	key := kmsKey{stepAfter(link, "projects"), stepAfter(link, "locations"), stepAfter(link, "keyRings"), stepAfter(link, "cryptoKeys")}
	return key, key.path() == link
}

func (k kmsKey) ringPath() string {
	return strings.Join([]string{"projects", k.project, "locations", k.location, "keyRings", k.ring}, "/")
}

func (k kmsKey) path() string { return k.ringPath() + "/cryptoKeys/" + k.name }

// keyUse is a key that one of the project's service agents must use.
type keyUse struct {
	*subject
	cluster  *cluster
	argument string
	// agentIn returns the agent in the project of that number.
	agentIn func(number string) string
}

func checkSecretsKey(c *cluster) {
	if encryption := c.api.DatabaseEncryption; encryption != nil && encryption.State == "ENCRYPTED" {
		keyUse{&c.subject, c, "database_encryption.key_name", gkeAgent}.check(encryption.KeyName)
	}
}

func checkBootKey(p *pool) {
	keyUse{&p.subject, p.cluster, bootKeyArg, computeAgent}.check(p.config.BootDiskKmsKey)
}

func (u keyUse) check(link string) {
	d := u.pass.declared
	if !u.sends(u.argument) || d.referred(u.arg(u.argument), keyType) != nil || !u.canCheckArguments(cause.KMSPermission, u.argument) {
		return
	}
	key, wellFormed := parseKey(link)
	if !wellFormed || d.has(keyType, "name", key.name) {
		return
	}
	if region := u.cluster.region(); isRegion(key.location) && isRegion(region) && key.location != region {
		u.warn(cause.KMSPermission, u.argument,
			fmt.Sprintf("The key is in %s and the cluster in %s. GKE expects a key in the cluster's region.", key.location, region),
			"Use a key from a key ring in "+region+".")
	}
	live := u.cluster.cloud.Key(key.path())
	if live.Absent {
		u.reportMissing(key)
		return
	}
	if state := live.Value.Primary.State; u.canCheckFact(live, cause.KMSPermission) && state != "" && state != "ENABLED" {
		u.fail(cause.KMSPermission, u.argument,
			fmt.Sprintf("The primary version of the key %s is %s, so nothing can be encrypted with it.", key.path(), state),
			"Enable that version, or make a new one:"+gcloud("kms keys versions create", "--key="+key.path(), "--primary"))
	}
	u.checkGrant(key)
}

func (u keyUse) reportMissing(key kmsKey) {
	if u.canCheck(u.pass.declared.mayCreate(keyType, "name"), cause.KMSPermission) {
		u.fail(cause.KMSPermission, u.argument,
			fmt.Sprintf("The key %s does not exist.", key.path()),
			"Use one of those that this lists:"+gcloud("kms keys list", "--project="+key.project, "--location="+key.location, "--keyring="+key.ring))
	}
}

func (u keyUse) checkGrant(key kmsKey) {
	c := u.cluster
	number, onKey, onRing := c.cloud.Number(c.id.Project), c.cloud.KeyGrants(key.path()), c.cloud.KeyGrants(key.ringPath())
	if !u.canCheckFact(number, cause.KMSPermission) || !u.canCheckFact(onKey, cause.KMSPermission) {
		return
	}
	agent, role := u.agentIn(number.Value), keyUserRoles[0]
	query := roleQuery{project: key.project, member: agent, roles: keyUserRoles, nearer: []facts.Fact[[]facts.Binding]{onKey, onRing}}
	if missing, lacking := c.lacksRole(cause.KMSPermission, query); lacking {
		u.warn(cause.KMSPermission, u.argument,
			addToHeadline(fmt.Sprintf("%s must use the key %s, and lacks %s on it.", emailOf(agent), key.path(), role), missing.doubt()),
			"Grant the role:"+gcloud("kms keys add-iam-policy-binding", key.path(), "--member="+agent, "--role="+role))
	}
}
