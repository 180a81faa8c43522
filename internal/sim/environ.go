package sim

import "strconv"

// Token is the access token that Environ hands out. The simulator takes any.
const Token = "simulated-token"

// CredentialVariables would make a client prefer real credentials to Token.
var CredentialVariables = []string{
	"GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON", "GOOGLE_APPLICATION_CREDENTIALS",
	"GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", "CLOUDSDK_AUTH_IMPERSONATE_SERVICE_ACCOUNT",
}

// Environ returns the variables, as NAME=value, that point slipway, the
// Terraform provider and gcloud at a Cloud served at base.
func Environ(base string, speed float64) []string {
	env := []string{
		"SLIPWAY_ENDPOINT=" + base,
		"SLIPWAY_SIM_SPEED=" + strconv.FormatFloat(speed, 'f', -1, 64),
		"GOOGLE_OAUTH_ACCESS_TOKEN=" + Token,
		"CLOUDSDK_AUTH_ACCESS_TOKEN=" + Token,
	}
	for _, product := range [][2]string{
		{"CONTAINER", "container/v1"},
		// Before version 4, the provider uses these for every cluster.
		{"CONTAINER_BETA", "container/v1beta1"},
		{"COMPUTE_BETA", "compute/compute/v1"},
		{"COMPUTE", "compute/compute/v1"},
		{"RESOURCE_MANAGER", "cloudresourcemanager/v1"},
		{"RESOURCE_MANAGER_V3", "cloudresourcemanager/v3"},
		{"CLOUD_BILLING", "cloudbilling/v1"},
		{"SERVICE_USAGE", "serviceusage/v1"},
		{"ORG_POLICY", "orgpolicy/v2"},
		{"IAM_BETA", "iam/v1"},
		{"KMS", "cloudkms/v1"},
		{"IAM_CREDENTIALS", "iamcredentials/v1"},
	} {
		env = append(env, "GOOGLE_"+product[0]+"_CUSTOM_ENDPOINT="+base+"/"+product[1]+"/")
	}
	for _, api := range [][2]string{
		{"CONTAINER", "container"},
		{"COMPUTE", "compute/compute/v1"},
		{"CLOUDRESOURCEMANAGER", "cloudresourcemanager"},
		{"CLOUDBILLING", "cloudbilling"},
		{"SERVICEUSAGE", "serviceusage"},
		{"ORGPOLICY", "orgpolicy"},
		{"IAM", "iam"},
		{"KRMAPIHOSTING", "krmapihosting"},
	} {
		env = append(env, "CLOUDSDK_API_ENDPOINT_OVERRIDES_"+api[0]+"="+base+"/"+api[1]+"/")
	}
	return env
}
