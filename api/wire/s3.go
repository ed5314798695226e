package wire

// Conditions that the S3 fan-out keeps on a DRCluster.
const (
	ConditionS3ProfilesDelivered = "S3ProfilesDelivered"
	ConditionS3Reachable         = "S3Reachable"
	ConditionS3ProfileChanging   = "S3ProfileChanging"
)

// Reasons of ConditionS3ProfilesDelivered.
const (
	ReasonDelivered              = "Delivered"
	ReasonDeliveredWithoutVelero = "DeliveredWithoutVelero"
	ReasonDistributionOff        = "DistributionOff"
	ReasonDeliveryPending        = "DeliveryPending"
	ReasonDeliveryFailed         = "DeliveryFailed"
)

// Reasons of both ConditionS3ProfilesDelivered and ConditionS3Reachable.
const (
	ReasonConfigUnreadable = "ConfigUnreadable"
	ReasonProfileMissing   = "ProfileMissing"
	ReasonSecretUnusable   = "SecretUnusable"
)

// Reasons of ConditionS3Reachable.
const (
	ReasonStoreReachable       = "Reachable"
	ReasonNoStore              = "NoS3"
	ReasonInvalidProfile       = "InvalidProfile"
	ReasonBucketMissing        = "BucketMissing"
	ReasonKeysRefused          = "KeysRefused"
	ReasonCertificateUntrusted = "CertificateUntrusted"
	ReasonStoreTimeout         = "Timeout"
	ReasonStoreUnreachable     = "Unreachable"
	ReasonStoreError           = "StoreError"
)

// Reasons of ConditionS3ProfileChanging, and of a DRPC's events.
const (
	ReasonCopying        = "Copying"
	ReasonCopyFailed     = "CopyFailed"
	ReasonProfileChanged = "ProfileChanged"
)

// Keys of the secrets that reach a managed cluster.
const (
	KeyAccessKeyID     = awsPrefix + "ACCESS_KEY_ID"
	KeySecretAccessKey = awsPrefix + "SECRET_ACCESS_KEY"
	KeyVelero          = "ramengenerated"
	KeyVolSync         = "psk.txt"
)

// Metadata of the objects that carry profiles and secrets.
const (
	// AnnotationS3Filling lists on a DRPC, as JSON, the profiles whose stores may still lack some of its objects.
	AnnotationS3Filling = fanoutPrefix + "s3-filling"
	// AnnotationS3Skipped names on a DRPC the profile that a failover left out of its VRG, because the store did not answer.
	AnnotationS3Skipped = fanoutPrefix + "s3-skipped"
	// AnnotationSecret on a ManifestWork is the "namespace/name" of the Secret that it delivers.
	AnnotationSecret = fanoutPrefix + "secret"

	AnnotationPolicyTrigger = "policy.open-cluster-management.io/trigger-update"
	LabelRootPolicy         = "policy.open-cluster-management.io/root-policy"
	LabelAggregateToWork    = "open-cluster-management.io/aggregate-to-work"
	LabelRestored           = "velero.io/restore-name"

	// Upstream's hub leaves these on the S3 secrets that it has delivered.
	FinalizerSecret       = "drpolicies.ramendr.openshift.io/policy-protection"
	FinalizerVeleroSecret = FinalizerSecret + "-velero"
)

const (
	awsPrefix    = "AWS_"
	fanoutPrefix = "drlatch.io/"
)

// ClusterLease is the leader lease of the dr-cluster operator.
const ClusterLease = "dr-cluster.ramendr.openshift.io"

// VeleroSecretName names Velero's form of an S3 secret.
func VeleroSecretName(secret string) string { return "v" + secret }

// VolSyncSecretName names a DRPC's pre-shared key on a managed cluster. The dr-cluster operator derives the same.
func VolSyncSecretName(drpc string) string { return drpc + "-vs-secret" }

// VolSyncHubSecretName names a DRPC's pre-shared key on the hub.
func VolSyncHubSecretName(drpc string) string { return VolSyncSecretName(drpc) + "-hub" }
