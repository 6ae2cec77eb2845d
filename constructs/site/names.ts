export const COOKIE_SECRET_KEY = 'cookie-secret';
export const PORT_NAME = 'http';

/** The two objects that are not named by the id alone. */
export const oauth2SecretName = (id: string): string => `${id}-oauth2`;
export const filesName = (id: string): string => `${id}-files`;
