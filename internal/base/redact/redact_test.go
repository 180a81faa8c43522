package redact

import (
	"strings"
	"testing"
)

// Samples are assembled so that secret scanners do not take them for real.
const keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcw" + "ggSjAgEAAoIBAQC7VJTUt9Us8cKj"

func TestSecretsAreRemoved(t *testing.T) {
	for _, c := range []struct{ before, secret, after string }{
		{"Authorization: Bearer ", "opaque-value", "\nnext"},
		{`"Authorization":["Basic `, "dXNlcjpwYXNz", `"]`},
		{"sent bearer ", "abc.def-ghi123", " twice"},
		{"used ", "ya29" + ".a0Af-x_y.z", " today"},
		{"key ", "AIza" + strings.Repeat("x", 35), " refused"},
		{"jwt ", "eyJhbGciOiJSUzI1.eyJzdWIi.c2ln", " expired"},
		{"refresh ", "1//" + strings.Repeat("r", 30), " revoked"},
		{"GET /v1/x?alt=json&access_token=", "plain", "&b=1"},
		{"GET /v1/x?key=", "plain", "&b=1"},
		{`password = "`, `two \" words`, `" next`},
		{`password = "old" -> "`, `new`, `" next`},
		{`master_auth.0.password: "" => "`, "hunter", `" next`},
		{`{'password': u'`, "hunter", `'} next`},
		{`"password": ["`, "hunter", `"] next`},
		{`"password":cty.StringVal("`, "hunter", `") next`},
		{`password = "${var.prefix}`, "hunter", `" next`},
		{"password=data.", "hunter", " next"},
		{"password: local.", "hunter", " next"},
		{`raw_key = "`, "hunter", `" next`},
		{"curl -u admin:", "hunter", " next"},
		{"<password>", "hunter", "</password> next"},
		{"Server=db;Pwd=", "hunter", " next"},
		{"state%26token%3D", "hunter", " next"},
		{"password: ", "hunter", " next"},
		{"--password ", "hunter", " next"},
		{"TF_VAR_db_password=", "hunter", " next"},
		{"DB_PASS=", "hunter", " next"},
		{"MYSQL_PWD='", "two words", "' next"},
		{"TF_VAR_db_password_prod=", "hunter", " next"},
		{"TF_VAR_anything=", "hunter", " next"},
		{"--api-key ", "hunter", " next"},
		{`--passphrase "`, "two words", `" next`},
		{"docker login -u me -p ", "hunter", " next"},
		{"mysql -h db -p", "hunter", " next"},
		{"client_secret: ", "s3cr3tvalue", " next"},
		{`{"private_key_id": "`, "0123abcd", `", "type": "x"}`},
		{`{\"refresh_token\": \"`, "plain", `\", \"type\": \"x\"}`},
		{"https://me:", "p@ss", "@proxy.example/x"},
		{"-----BEGIN PRIVATE KEY-----\n", "short", "\n-----END PRIVATE KEY----- next"},
		{"cut off -----BEGIN RSA PRIVATE KEY-----\\n", "short", " and next"},
		{"access_token: ", "LETTERS", " next"},
		{"used Bearer ", "ONLYLETTERS", " next"},
		{keyLine + "\n", "tail==", "\n-----END PRIVATE KEY-----"},
		{"wrapped ya29" + ".a0Af\n", "Zq7xK2mPv9Lw", " next"},
		{"stray ", keyLine, " line"},
		{"client-key-data: ", "LS0tLS1CRUdJTiBSU0E=", "\n"},
	} {
		got := String(c.before + c.secret + c.after)
		if strings.Contains(got, c.secret) || !strings.Contains(got, Mark) {
			t.Errorf("%q survives in %q", c.secret, got)
		}
		if strings.HasSuffix(c.after, "next") && !strings.HasSuffix(got, "next") {
			t.Errorf("too much is gone from %q", got)
		}
	}
}

func TestOrdinaryErrorsAreKept(t *testing.T) {
	for _, s := range []string{
		`oauth2: cannot fetch token: 400 Bad Request`,
		`Request had invalid authentication credentials. Expected OAuth 2 access token, login cookie or other`,
		`Constraint constraints/gcp.restrictCmekCryptoKeyProjects violated for projects/123456789012`,
		`projects/my-project-123/locations/us-central1/keyRings/ring1/cryptoKeys/diskKey`,
		`https://www.googleapis.com/compute/v1/projects/p1/zones/us-east1-b/instanceGroupManagers/gke-a-default-pool-1a2b3c4d-grp`,
		`ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS in operation-1700000000000-5f3a9c1e-aaaa-bbbb-cccc-0123456789ab`,
		`credentials = "${file("key.json")}"`,
		`credentials="${file("${path.module}/key.json")}"`,
		`credentials = file("key.json")`,
		`mkdir -p /tmp/x && gcloud x --boot-disk-kms-key projects/p1 --bypass=true`,
		`access_token = data.google_client_config.me.access_token`,
		`service-123@container-engine-robot.iam.gserviceaccount.com`,
	} {
		if got := String(s); got != s {
			t.Errorf("%q became %q", s, got)
		}
	}
}

func FuzzString(f *testing.F) {
	f.Add(`{"password": "a`, `" b`)
	f.Add("-----BEGIN X-----", "\n-----END X-----")
	f.Add("-----BEGIN 0-----", "0")
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "uniqueSecretValue"
		if s := before + " ya29" + "." + secret + " " + after; !strings.Contains(before+after, secret) && strings.Contains(String(s), secret) {
			t.Errorf("%q became %q", s, String(s))
		}
	})
}
